import { readdir } from "node:fs/promises";
import { expect } from "@jest/globals";
import { PAUSE_IMAGE } from "../../tools/lab/images/catalog.js";
import { scenario } from "./support/scenario.js";
import { wipe } from "./support/volumes.js";
import { patched } from "./support/admission.js";
import { installPodWebhook } from "./support/webhook.js";

const UID = 1_000_680_000;

/** As OpenShift does, it refuses a Pod that names its user and assigns one. As a mesh does, it puts a sidecar first. */
function admit({ spec }) {
  if (spec.securityContext?.runAsUser) {
    return {
      allowed: false,
      status: { code: 403, message: `runAsUser: must be in the ranges: [${UID}, ${UID + 9999}]` },
    };
  }
  const securityContext = { allowPrivilegeEscalation: false, capabilities: { drop: ["ALL"] } };
  const patch = [
    { op: "add", path: "/spec/securityContext/runAsUser", value: UID },
    { op: "add", path: "/spec/securityContext/fsGroup", value: UID },
    { op: "add", path: "/spec/containers/0", value: { name: "a-proxy", image: PAUSE_IMAGE, securityContext } },
    { op: "add", path: "/spec/terminationGracePeriodSeconds", value: 2 },
  ];
  return patched(patch);
}

scenario("an assigned user ID, an injected sidecar, lost+found and restricted Pod Security", async (s) => {
  await installPodWebhook(s, admit, "must be in the ranges");
  const { cluster, workload } = await s.busyCluster();
  const [{ spec }] = cluster.pods;
  expect([spec.securityContext.runAsUser, spec.containers[0].name]).toEqual([UID, "a-proxy"]);
  expect(await readdir(await cluster.volume("demo-0"))).toEqual(["data", "lost+found"]);
  await wipe(cluster, "demo-1");
  await cluster.shows("Ready", "MemberDataLost");
  await cluster.expectWhole(3);
  await workload.expectNothingLost();
});
