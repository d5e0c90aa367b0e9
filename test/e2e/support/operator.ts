import { processOf } from "../../lab/faults.js";
import { until } from "../../lab/until.js";
import { kubectl, operatorPod } from "./kube.js";

const system = (...args: string[]) => kubectl(["-n", "quorate-system", ...args]);
const rolledOut = () => system("rollout", "status", "deployment/quorate", "--timeout=240s");

/** SIGKILL. Its Pod goes too, or the kubelet's back-off would grow with each kill. */
export async function killOperator() {
  const pod = await until("the operator runs", async () => {
    const found = await operatorPod();
    process.kill(await processOf(found, "dist/main.js"), "SIGKILL");
    return found;
  });
  await system("delete", "pod", pod.metadata.name, "--wait=false", "--ignore-not-found");
}

/** Starts the operator anew with a changed container, and gives the way back. */
export async function reconfigureOperator(container: object) {
  const spec = { template: { spec: { containers: [{ name: "quorate", ...container }] } } };
  await system("patch", "deployment/quorate", "-p", JSON.stringify({ spec }));
  await rolledOut();
  await until(
    "only the new operator is left",
    async () => JSON.parse(await system("get", "pods", "-o", "json")).items.length === 1,
  );
  return () => system("rollout", "undo", "deployment/quorate").then(rolledOut);
}
