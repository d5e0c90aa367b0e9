# The linter and the quick tier, and beside them the full tier.
name: test
on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:
permissions:
  contents: read
concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true
jobs:
  test:
    name: ${{ matrix.tier }}
    strategy:
      fail-fast: false
      matrix:
        include:
          - { tier: quick, command: .ci/run }
          - { tier: full, command: npm run test:full }
    runs-on: ubuntu-latest
    timeout-minutes: 360
    steps:
      - uses: actions/checkout@v4
        with:
          # The upgrade test builds the released commit.
          fetch-depth: 0
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      # The lab's nodes share the runner's kernel, and their Services need it to filter bridged packets.
      - run: sudo modprobe br_netfilter
      # The lab needs root, and git reads only a repository that its user owns.
      - run: sudo chown -R root .
      - run: sudo env "PATH=$PATH" ${{ matrix.command }}
      - if: always()
        run: sudo chown -R "$USER" .
