/** The demo on a kubectl that only pretends. */
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "@jest/globals";

const folder = mkdtempSync(join(tmpdir(), "quorate-demo-"));
afterAll(() => rmSync(folder, { recursive: true }));

/** Every command succeeds, except that one whose arguments hold `words` runs `script`. */
function play(words: string, script: string) {
  writeFileSync(join(folder, "kubectl"), `#!/bin/sh\ncase "$*" in *"${words}"*) ${script};; esac\n`, { mode: 0o755 });
  const env = { PATH: folder, KUBECONFIG: join(folder, "none"), QUORATE_PATIENCE: "0" };
  const program = ["--import=tsx", "tools/demo/main.ts", "--use-kubeconfig"];
  return spawnSync(process.execPath, program, { env, encoding: "utf8" });
}

const STUCK = {
  metadata: { generation: 1 },
  status: {
    observedGeneration: 1,
    phase: "Creating",
    reason: "Unschedulable",
    replicas: 0,
    readyReplicas: 0,
    ready: "0/3",
    selector: "",
    endpoint: "",
    members: [],
    conditions: [
      {
        type: "Ready",
        status: "False",
        reason: "Unschedulable",
        message: "No node has room.",
        observedGeneration: 1,
        lastTransitionTime: "2030-01-01T00:00:00Z",
      },
    ],
  },
};

test.each([
  ["the install", "apply -k", "echo forbidden >&2; exit 1", /apply -k \S+ failed: forbidden$/],
  [
    "a command",
    "demo.yaml",
    "echo 'Error: boom' >&2; echo '    at main (file:///a.js:1:1)' >&2; exit 1",
    /: kubectl apply -f deploy\/examples\/demo.yaml failed: Error: boom$/,
  ],
  [
    "a wait",
    "get etcd demo",
    `echo '${JSON.stringify(STUCK)}'`,
    /waiting until the cluster is ready\nCause: The reason is Unschedulable\. Ready says: No node has room\.$/,
  ],
])("when %s fails, the demo prints the cause and no stack trace", (_, words, script, cause) => {
  const { status, stderr } = play(words, script);
  expect(stderr.trim()).toMatch(cause);
  expect(stderr).not.toMatch(/^\s+at |node:internal/m);
  expect(status).toBe(1);
});
