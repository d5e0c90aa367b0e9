import { until } from "../../../tools/lab/until.js";
import { installWebhook } from "./admission.js";
import { kubectl } from "./kube.js";
import { CONFINED } from "./obstacles.js";
import type { Scenario } from "./scenario.js";

/** A mutating webhook for the new Pods of the scenario's namespace. It waits until a trial Pod, or its refusal, shows `sign`. */
export async function installPodWebhook(s: Scenario, admit: (pod) => object, sign: string) {
  await installWebhook(s, { resources: ["pods"], operations: ["CREATE"] }, (pod) => admit(pod));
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
