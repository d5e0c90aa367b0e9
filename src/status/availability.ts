import { ANNOTATIONS, ledgerName } from "../api/names.js";
import { isOurs, type Member } from "../model/member.js";
import type { Observation } from "../model/observation.js";
import { quorumOf } from "../model/view.js";
import { describeStranger, findingOf } from "../plan/health.js";
import { fails, holds, type Verdict } from "./verdict.js";
import { isBlind, recoveryOffer } from "../plan/recovery.js";
import { podRefusalOf } from "../model/roster.js";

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

function withoutQuorum(cluster: Observation): Verdict {
  const { name, namespace } = cluster.cluster;
  const foreign = cluster.members.filter(({ foreignData }) => foreignData).map((member) => member.name);
  const putBack =
    foreign.length > 0
      ? ` Once a volume has its own data again, run "kubectl -n ${namespace} annotate pvc ${foreign.join(" ")} ${ANNOTATIONS.foreignData}-".`
      : "";
  if (cluster.members.every(({ claim, loss }) => !claim || loss)) {
    if (putBack)
      return fails("ForeignData", `${describeAll(cluster)} No client is served, and no volume is deleted.${putBack}`);
    const afresh = `delete the cluster's claims and the ConfigMap ${namespace}/${ledgerName(name)}`;
    return fails(
      "DataLost",
      `No volume holds the data of cluster ${cluster.clusterID} any more. Bring the volumes back; or to start from spec.restore, or else empty, ${afresh}.`,
    );
  }
  if (isBlind(cluster)) {
    const message = `The Pods are ready, but the operator cannot see the members, so it changes nothing. ${describeAll(cluster)}`;
    return { status: "Unknown", reason: "CannotObserve", message };
  }
  const voters = votersIn(cluster);
  const needed = quorumOf(voters.length);
  const standing = `There is no quorum, which needs ${needed} of ${voters.length} voters. ${describeAll(cluster)} Nothing is removed or deleted.${putBack}`;
  const wouldServe = (member: Member): boolean =>
    !member.loss && Boolean(podRefusalOf(cluster, member) ?? member.answer ?? member.pod?.container.runningSince);
  // A recovery would lose writes for nothing, and its Pods would be refused as well.
  if (voters.some((member) => podRefusalOf(cluster, member)) && voters.filter(wouldServe).length >= needed)
    return fails(
      "Unavailable",
      `${standing} The data is sound, and the cluster returns once Kubernetes takes its Pods.`,
    );
  const way =
    voters.filter(({ loss }) => !loss).length >= needed
      ? "The cluster returns by itself when enough members do. Only if they never will:"
      : "Too few volumes are left for a quorum.";
  return fails("Unavailable", `${standing} ${way} ${recoveryOffer(cluster) ?? "restore a backup."}`);
}

export function availabilityOf(cluster: Observation): Verdict {
  if (cluster.hasQuorum) return holds("Available", "A linearizable read works.");
  if (!cluster.clusterID) return fails("Unavailable", "The first member has not started yet.");
  if (cluster.replicas === 0) return fails("Unavailable", "replicas is 0.");
  const verdict = withoutQuorum(cluster);
  const isNoFault = verdict.reason === "Unavailable" && cluster.cluster.lastStatus !== undefined && isWaking(cluster);
  return isNoFault ? fails("Unavailable", WAKING) : verdict;
}
