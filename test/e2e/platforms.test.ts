import { once } from "node:events";
import { readdir } from "node:fs/promises";
import { createServer } from "node:https";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { expect } from "@jest/globals";
import { createAuthority, issueLeaf } from "../../src/certificates/issue.js";
import { PAUSE_IMAGE } from "../../tools/lab/images/catalog.js";
import { HUB } from "../../tools/lab/network.js";
import { until } from "../../tools/lab/until.js";
import { kubectl } from "./support/kube.js";
import { scenario, type Scenario } from "./support/scenario.js";
import { wipe } from "./support/volumes.js";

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
  return { allowed: true, patchType: "JSONPatch", patch: btoa(JSON.stringify(patch)) };
}

async function installWebhook(s: Scenario) {
  const ca = await createAuthority("webhook");
  const { certificate: cert, key } = await issueLeaf(ca, "webhook", [HUB]);
  const server = createServer({ cert, key }, async (from, to) => {
    const { request, ...review }: any = await json(from);
    to.end(JSON.stringify({ ...review, response: { uid: request.uid, ...admit(request.object) } }));
  });
  await once(server.listen(0, HUB), "listening");
  const webhook = {
    name: "platform.quorate.test",
    admissionReviewVersions: ["v1"],
    sideEffects: "None",
    clientConfig: { url: `https://${HUB}:${(server.address() as AddressInfo).port}`, caBundle: btoa(ca.certificate) },
    namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": s.namespace } },
    rules: [{ apiGroups: [""], apiVersions: ["v1"], resources: ["pods"], operations: ["CREATE"] }],
  };
  const kind = "MutatingWebhookConfiguration";
  const metadata = { name: s.namespace };
  await kubectl(["create", "-f", "-"], {
    apiVersion: "admissionregistration.k8s.io/v1",
    kind,
    metadata,
    webhooks: [webhook],
  });
  s.finally(() => kubectl(["delete", kind, s.namespace]).then(() => server.close()));
  const trial = ["-n", s.namespace, "create", "--dry-run=server", "-f", "deploy/examples/client.yaml"];
  await until("the webhook acts", async () => (await kubectl(trial).catch(String)).includes("must be in the ranges"));
}

scenario("an assigned user ID, an injected sidecar, lost+found and restricted Pod Security", async (s) => {
  await installWebhook(s);
  const { cluster, workload } = await s.busyCluster();
  const [{ spec }] = cluster.pods;
  expect([spec.securityContext.runAsUser, spec.containers[0].name]).toEqual([UID, "a-proxy"]);
  expect(await readdir(await cluster.volume("demo-0"))).toEqual(["data", "lost+found"]);
  await wipe(cluster, "demo-1");
  await cluster.shows("Ready", "MemberDataLost");
  await cluster.expectWhole(3);
  await workload.expectNothingLost();
});
