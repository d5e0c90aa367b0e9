import { ANNOTATIONS, ledgerName } from "../api/names.js";
import { isOurs, type Member } from "../model/member.js";
import type { Observation } from "../model/observation.js";
import { quorumOf } from "../model/view.js";
import { describeStranger, findingOf } from "../plan/health.js";
import { fails, holds, type Verdict } from "./verdict.js";
import { isBlind, recoveryOffer } from "../plan/recovery.js";
import { podRefusalOf } from "../model/roster.js";
import { isRestarting } from "./restarts.js";

/** How long members that were woken together may take to elect a leader before that is a failure. */
const WAKE_MS = 60_000;

export const WAKING = "The members are starting on their volumes.";

const votersIn = ({ members }: Observation): Member[] => members.filter(({ isVoter }) => isVoter);

function describeAll(cluster: Observation): string {
  const describe = (member: Member): string =>
    isOurs(member) ? `${member.name}: ${findingOf(member).words}.` : describeStranger(cluster, member);
  return votersIn(cluster).map(describe).join(" ");
}

export function isWaking({ cluster, members, now, clusterID }: Observation): boolean {
  const wasAsleep = ["Stopping", "Stopped", "Starting", undefined].includes(cluster.lastStatus?.reason);
  const isJustStarting = ({ pod, clocks, loss }: Member): boolean =>
    !clocks.cause && !loss && now - (pod?.createdAt ?? now) < WAKE_MS;
  return wasAsleep && clusterID !== undefined && members.length > 0 && members.every(isJustStarting);
}

function howToPutBack({ cluster, members }: Observation): string {
  const names = members.filter(({ foreignData }) => foreignData).map(({ name }) => name);
  const command = `kubectl -n ${cluster.namespace} annotate pvc ${names.join(" ")} ${ANNOTATIONS.foreignData}-`;
  return names.length > 0 ? ` Once a volume has its own data again, run "${command}".` : "";
}

function withoutData(cluster: Observation): Verdict {
  const [{ name, namespace }, putBack] = [cluster.cluster, howToPutBack(cluster)];
  if (putBack)
    return fails("ForeignData", `${describeAll(cluster)} No client is served, and no volume is deleted.${putBack}`);
  const afresh = `delete the cluster's claims and the ConfigMap ${namespace}/${ledgerName(name)}`;
  return fails(
    "DataLost",
    `No volume holds the data of cluster ${cluster.clusterID} any more. Bring the volumes back; or to start from spec.restore, or else empty, ${afresh}.`,
  );
}

/** A recovery can lose writes, so it is not offered where only Pods are missing. */
function wayBackOf(cluster: Observation, needed: number): string {
  const sound = votersIn(cluster).filter(({ loss }) => !loss);
  const [refused, restarting] = [
    sound.filter((each) => podRefusalOf(cluster, each)),
    sound.filter((each) => isRestarting(cluster, [], each)),
  ];
  const running = sound.filter(({ pod }) => pod?.container.runningSince);
  const isSound = new Set([...refused, ...restarting, ...running]).size >= needed;
  if (isSound && refused.length > 0)
    return "The data is sound, and the cluster returns once Kubernetes takes its Pods.";
  if (isSound && restarting.length > 0) return "The cluster returns once the restart has ended.";
  const way =
    sound.length >= needed
      ? "The cluster returns by itself when enough members do. Only if they never will:"
      : "Too few volumes are left for a quorum.";
  return `${way} ${recoveryOffer(cluster) ?? "restore a backup."}`;
}

function withoutQuorum(cluster: Observation): Verdict {
  if (cluster.members.every(({ claim, loss }) => !claim || loss)) return withoutData(cluster);
  if (isBlind(cluster)) {
    const message = `The Pods are ready, but the operator cannot see the members, so it changes nothing. ${describeAll(cluster)}`;
    return { status: "Unknown", reason: "CannotObserve", message };
  }
  const { length } = votersIn(cluster);
  const standing = `There is no quorum, which needs ${quorumOf(length)} of ${length} voters. ${describeAll(cluster)}`;
  return fails(
    "Unavailable",
    `${standing} Nothing is removed or deleted.${howToPutBack(cluster)} ${wayBackOf(cluster, quorumOf(length))}`,
  );
}

export function availabilityOf(cluster: Observation): Verdict {
  if (cluster.hasQuorum) return holds("Available", "A linearizable read works.");
  if (!cluster.clusterID) return fails("Unavailable", "The first member has not started yet.");
  if (cluster.replicas === 0) return fails("Unavailable", "replicas is 0.");
  const verdict = withoutQuorum(cluster);
  const isNoFault = verdict.reason === "Unavailable" && cluster.cluster.lastStatus !== undefined && isWaking(cluster);
  return isNoFault ? fails("Unavailable", WAKING) : verdict;
}
