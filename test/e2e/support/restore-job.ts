import { processOf } from "../../../tools/lab/faults.js";
import { until } from "../../../tools/lab/until.js";
import type { TestCluster } from "./cluster.js";
import { api } from "./kube.js";

/** The process ID of the etcd that the cluster's restore Job replays changes onto, once that runs. */
export function copyProcess({ namespace, name }: TestCluster) {
  const hasCopy = ({ metadata, status }: any) =>
    metadata.name.startsWith(`${name}-`) &&
    status.initContainerStatuses?.some((each) => each.name === "quorate-etcd" && each.state.running);
  return until("the restore's etcd runs", async () => {
    const pod: any = (await api.list({ kind: "Pod", namespace })).items.find(hasCopy);
    return pod && processOf(pod, "--unsafe-no-fsync");
  });
}
