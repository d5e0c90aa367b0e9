import { open } from "node:fs/promises";
import type { TestCluster } from "../../test/e2e/support/cluster.js";
import { api } from "../../test/e2e/support/kube.js";
import { kubeletOf } from "../lab/faults.js";
import { until } from "../lab/until.js";

export const MIB = 2 ** 20;

const PATIENCE = { everyMs: 100, seconds: 1800 };

/**
 * What the agent in that container logs as it ends. Its Pod goes with the Job, so the log's file on the node is kept
 * open from the start. That also takes far less CPU from the timed work than kubectl would.
 */
export async function costOf({ namespace }: TestCluster, podPrefix: string, container = "quorate") {
  const isWanted = ({ metadata, spec: { nodeName, containers, initContainers = [] } }: any) =>
    nodeName &&
    metadata.name.startsWith(podPrefix) &&
    [...initContainers, ...containers].some(({ name }) => name === container);
  const find = async () => (await api.list({ kind: "Pod", namespace })).items.find(isWanted);
  const { metadata, spec }: any = await until("the agent's Pod has a node", find, PATIENCE);
  const folder = `/proc/${await kubeletOf(spec.nodeName)}/root/var/log/pods/${namespace}_${metadata.name}_${metadata.uid}`;
  const log = await until("the agent has started", () => open(`${folder}/${container}/0.log`), PATIENCE);
  let text = "";
  const lastLine = async () => /\{.*"peakMemoryBytes".*\}/.exec((text += await log.readFile("utf8")))?.[0];
  const line = await until("the agent has ended", lastLine, PATIENCE).finally(() => log.close());
  const { seconds, peakMemoryBytes } = JSON.parse(line);
  return { seconds, mebibytes: peakMemoryBytes / MIB };
}
