import { processOf } from "../../../tools/lab/faults.js";
import { until } from "../../../tools/lab/until.js";
import { kubectl, operatorPod } from "./kube.js";

const system = (...args: string[]) => kubectl(["-n", "quorate-system", ...args]);

/** SIGKILL. Its Pod goes too, or the kubelet's back-off would grow with each kill. */
export async function killOperator() {
  const pod = await until("the operator runs", async () => {
    const found = await operatorPod();
    process.kill(await processOf(found, "dist/main.js"), "SIGKILL");
    return found;
  });
  await system("delete", "pod", pod.metadata.name, "--wait=false", "--ignore-not-found");
}
