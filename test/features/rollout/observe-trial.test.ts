import { expect, test } from "@jest/globals";
import { LABELS } from "../../../src/api/names.js";
import { observeTrialPod } from "../../../src/features/rollout/observe-trial.js";
import { KubeObject } from "../../../src/kube/kinds.js";
import * as g from "../../given.js";

const waitingPod = KubeObject.parse({
  metadata: {
    namespace: "ns",
    name: "demo-trial",
    uid: "t",
    resourceVersion: "1",
    creationTimestamp: new Date(g.NOW - 30_000).toISOString(),
    labels: { [LABELS.jobOf]: "demo" },
  },
  spec: { containers: [{ name: "etcd" }], volumes: [{ name: "tls", secret: { secretName: "demo-0-tls" } }] },
});

test.each([
  ["demo-0-tls", false],
  ["demo-1-tls", true],
])("beside the Secret %s, a trial that waits to mount demo-0's certificates is replaced: %s", async (name, isSpent) => {
  const context: any = {
    observed: g.given(g.voters(3), g.storedState({ hasTrialPod: true })),
    objects: { Secret: [{ metadata: { name } }] },
    api: { get: () => Promise.resolve(waitingPod) },
    details: { withPodDetails: (_, pod) => Promise.resolve(pod) },
  };
  expect(await observeTrialPod(context)).toEqual({ uid: "t", inputs: "", isSpent });
});
