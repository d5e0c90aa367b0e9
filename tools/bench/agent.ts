import type { TestCluster } from "../../test/e2e/support/cluster.js";
import { until } from "../lab/until.js";

export const MIB = 2 ** 20;

/** What the agent in that container logs as it ends. Its Pod goes with the Job, so the log is followed from the start. */
export async function costOf(cluster: TestCluster, podPrefix: string, container = "quorate") {
  const patience = { everyMs: 200, seconds: 1800 };
  const hasContainer = ({ containers, initContainers = [] }) =>
    [...initContainers, ...containers].some(({ name }) => name === container);
  const find = async () =>
    JSON.parse(await cluster.kubectl(["get", "pods", "-o", "json"])).items.find(
      ({ metadata, spec }) => metadata.name.startsWith(podPrefix) && hasContainer(spec),
    )?.metadata.name;
  const pod = await until("the agent has a Pod", find, patience);
  const log = await until(
    "the agent has ended",
    () => cluster.kubectl(["logs", "--follow", pod, "-c", container]),
    patience,
  );
  const { seconds, peakMemoryBytes } = JSON.parse(log.trim().split("\n").at(-1) ?? "");
  return { seconds, mebibytes: peakMemoryBytes / MIB };
}
