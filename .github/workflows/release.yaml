# A tag such as v0.1.0 publishes the image for amd64 and arm64, one install.yaml, and the chart.
name: release
on:
  push:
    tags: ["v*"]
permissions:
  contents: write
  packages: write
jobs:
  release:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: docker/setup-qemu-action@v3
      - uses: docker/setup-buildx-action@v3
      - uses: docker/login-action@v3
        with:
          registry: ghcr.io
          username: ${{ github.actor }}
          password: ${{ github.token }}
      - name: Name the image
        run: echo "IMAGE=ghcr.io/${GITHUB_REPOSITORY,,}" >>"$GITHUB_ENV"
      - name: Build and push it
        run: docker buildx build --platform=linux/amd64,linux/arm64 --tag="$IMAGE:${GITHUB_REF_NAME#v}" --push .
      - name: Make the files
        run: deploy/release.sh "$IMAGE" "${GITHUB_REF_NAME#v}" release
      - name: Publish them
        run: gh release create "$GITHUB_REF_NAME" release/* --generate-notes --verify-tag
        env:
          GH_TOKEN: ${{ github.token }}
