/** Builds the agent's task for one attempt at a backup. */
import { posix } from "node:path";
import type { AgentTaskOf } from "../../api/agent-task.js";
import { stampFromKey } from "../../api/backup-task.js";
import type { Location } from "../../api/destination.js";
import { clientName, serviceHost } from "../../api/names.js";
import { parseDuration } from "../../api/quantity.js";
import type { Cluster } from "../../cluster/facts.js";
import type { Backup } from "./facts.js";
import { recordedSpec } from "./recorded-spec.js";
import { isForReplay, isForShipper, isPrunable } from "./schedule.js";

type Task = AgentTaskOf<"Save">;

/** Equal to the largest allowed `retention.count`. */
const MAX_STAMPS = 1000;

export const clusterIDFromKey = (key: string): string => posix.basename(posix.dirname(key));

/** While the spec is invalid, no backup expires. */
function retention({ spec: { backup }, lastStatus }: Cluster): Task["keep"] {
  const check = lastStatus?.conditions.find(({ type }) => type === "ProvisioningStarted");
  if (check?.status !== "True") return { count: Number.MAX_SAFE_INTEGER };
  const maxAge = backup?.retention.maxAge;
  return backup && { count: backup.retention.count, maxAgeMs: maxAge ? parseDuration(maxAge) : undefined };
}

function pruning(
  cluster: Cluster,
  backup: Backup,
  all: Backup[],
): Pick<Task, "keep" | "forShipper" | "forReplay" | "shipperStamps"> {
  if (!isPrunable(backup)) return {};
  // Such a snapshot makes no other one expire, so it cannot shorten the window.
  if (isForReplay(backup)) return { forReplay: true };
  const folder = posix.dirname(backup.status?.key ?? "");
  const keys = all.filter(isForShipper).flatMap(({ status }) => status?.key ?? []);
  const shipperStamps = keys.filter((key) => posix.dirname(key) === folder).map(stampFromKey);
  return {
    keep: retention(cluster),
    forShipper: isForShipper(backup) || undefined,
    shipperStamps: shipperStamps.slice(0, MAX_STAMPS),
  };
}

export function savingTask(cluster: Cluster, backup: Backup, file: Location, all: Backup[]): Omit<Task, "kind"> {
  const { member = "", startTime: time = "", recipients, workPVC } = backup.status ?? {};
  return {
    ...file,
    host: serviceHost(member, cluster.namespace),
    // Every certificate that a member can serve has this name.
    serverName: serviceHost(clientName(cluster.name), cluster.namespace),
    clusterID: clusterIDFromKey(file.key),
    time,
    recipients,
    lineage: cluster.lastStatus?.lineage,
    isContinuous: cluster.spec.backup?.continuous.enabled || undefined,
    isRestored: workPVC ? true : undefined,
    ...pruning(cluster, backup, all),
    ...recordedSpec(cluster.spec),
  };
}
