import { once } from "node:events";
import { createServer } from "node:https";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { createAuthority, issueLeaf } from "../../../src/features/certificates/issue.js";
import { HUB } from "../../../tools/lab/network.js";
import { until } from "../../../tools/lab/until.js";
import { kubectl } from "./kube.js";
import { CONFINED } from "./obstacles.js";
import type { Scenario } from "./scenario.js";

export const patched = (patch: object[]) => ({
  allowed: true,
  patchType: "JSONPatch",
  patch: btoa(JSON.stringify(patch)),
});

/** A mutating webhook for the new Pods of the scenario's namespace. It waits until a trial Pod, or its refusal, shows `sign`. */
export async function installPodWebhook(s: Scenario, admit: (pod) => object, sign: string) {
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
  const securityContext = {
    runAsNonRoot: true,
    runAsUser: 65532,
    seccompProfile: { type: "RuntimeDefault" },
    ...CONFINED,
  };
  const trial = {
    apiVersion: "v1",
    kind: "Pod",
    metadata: { name: "trial" },
    spec: { securityContext: { runAsUser: 65532 }, containers: [{ name: "trial", image: "trial", securityContext }] },
  };
  const create = ["-n", s.namespace, "create", "--dry-run=server", "-o=json", "-f", "-"];
  await until("the webhook acts", async () => (await kubectl(create, trial).catch(String)).includes(sign));
}
