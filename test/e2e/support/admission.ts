/** Admission webhooks of the scenario's own, for its namespace alone. */
import { once } from "node:events";
import { createServer } from "node:https";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { createAuthority, issueLeaf } from "../../../src/features/certificates/issue.js";
import { HUB } from "../../../tools/lab/network.js";
import { until } from "../../../tools/lab/until.js";
import { kubectl } from "./kube.js";
import type { Scenario } from "./scenario.js";

const KIND = "MutatingWebhookConfiguration";
const PROBE = { apiVersion: "v1", kind: "ServiceAccount", metadata: { name: "webhook-probe" } };

export const patched = (patch: object[]) => ({
  allowed: true,
  patchType: "JSONPatch",
  patch: btoa(JSON.stringify(patch)),
});

/** An answer that never comes, so the API server gives up after its 10 s. */
export const hang = () => new Promise<object>(() => undefined);

/**
 * Calls `admit` with the object and the AdmissionRequest of each such operation. It returns once the API server uses
 * the webhook. `requests` lists those that were no dry runs.
 */
export async function installWebhook(
  s: Scenario,
  rule: { resources: string[]; operations: string[] },
  admit: (object, request) => object | Promise<object>,
) {
  const requests: any[] = [];
  let isActive = false;
  const ca = await createAuthority("webhook");
  const { certificate: cert, key } = await issueLeaf(ca, "webhook", [HUB]);
  const server = createServer({ cert, key }, async (from, to) => {
    const { request, ...review }: any = await json(from);
    const isProbe = request.kind.kind === PROBE.kind;
    isActive ||= isProbe;
    if (!isProbe && !request.dryRun) requests.push(request);
    const response = isProbe ? { allowed: true } : await admit(request.object, request);
    to.end(JSON.stringify({ ...review, response: { uid: request.uid, ...response } }));
  });
  await once(server.listen(0, HUB), "listening");
  const { port } = server.address() as AddressInfo;
  const webhook = {
    name: "platform.quorate.test",
    admissionReviewVersions: ["v1"],
    sideEffects: "None",
    clientConfig: { url: `https://${HUB}:${port}`, caBundle: btoa(ca.certificate) },
    namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": s.namespace } },
    rules: [rule, { resources: ["serviceaccounts"], operations: ["CREATE"] }].map((each) => ({
      apiGroups: ["*"],
      apiVersions: ["*"],
      ...each,
    })),
  };
  const metadata = { name: `${s.namespace}-${port}` };
  const apiVersion = "admissionregistration.k8s.io/v1";
  await kubectl(["create", "-f", "-"], { apiVersion, kind: KIND, metadata, webhooks: [webhook] });
  const remove = () => kubectl(["delete", KIND, metadata.name, "--ignore-not-found"]);
  s.finally(() => remove().then(() => server.close().closeAllConnections()));
  const probe = () => kubectl(["-n", s.namespace, "create", "--dry-run=server", "-f", "-"], PROBE);
  await until("the API server calls the webhook", () => probe().then(() => isActive));
  return { requests, remove };
}
