/** The last check of every step, whichever planner it is from: it must not cost data that is still needed. */
import { LABELS } from "../api/names.js";
import { isKeptByPod, isOfAnotherCluster, type Member } from "../model/member.js";
import type { Observation } from "../model/observation.js";
import { isOut } from "../model/roster.js";
import type { Step } from "../model/step.js";
import { quorumOf } from "../model/view.js";
import { isDependable } from "./guard.js";

/** The healthy voters whose volumes would outlast their Pods. */
const durableVotersOf = (cluster: Observation): Member[] =>
  cluster.members.filter((member) => isDependable(cluster, member) && member.claim?.deleting === false);

function hasData({ ledger, retired }: Observation, { hasStarted, pod, claim, loss, foreignData }: Member): boolean {
  // Another member's data is a loss to this member, and may still be the cluster's last copy.
  if (foreignData) return true;
  const survivor = retired.find(({ name }) => name === ledger.recovery?.from);
  const isOnlyCopy = claim?.seed === "Done" && ledger.recovery !== undefined && survivor?.claim?.deleting !== false;
  // A member that has lost its records, and cannot be asked, may still have the role that a quorum gave it.
  return !loss && (hasStarted || isOnlyCopy || pod?.labels[LABELS.role] !== undefined);
}

/** Whether its volume would go with its Pod, while the other volumes do not make a quorum. */
export function mustKeepPod(cluster: Observation, member: Member): boolean {
  if (!isKeptByPod(member) || !hasData(cluster, member) || isOut(cluster, member)) return false;
  return durableVotersOf(cluster).length < quorumOf(cluster.members.filter(({ isVoter }) => isVoter).length);
}

/** Whose data a claim holds by its records or its answer, if that is not the data of a member that this cluster has removed. */
export function foreignRecordOf({ clusterID, entries }: Observation, member: Member): string | undefined {
  const { claim, entry, probe, foreignData } = member;
  if (!clusterID && probe?.kind === "Answer" && probe.entries) return `cluster ${probe.clusterID}`;
  if (foreignData ?? entry) return foreignData;
  if (isOfAnotherCluster(member, clusterID)) return `cluster ${claim?.clusterID}`;
  return entries.some(({ id }) => id === claim?.memberID) ? `member ${claim?.memberID} of this cluster` : undefined;
}

export function wouldLoseData(cluster: Observation, step: Step): boolean {
  if (step.kind === "DeletePod" || step.kind === "Restart") return mustKeepPod(cluster, step.member);
  if (step.kind !== "DeleteClaim") return false;
  if (foreignRecordOf(cluster, step.member)) return true;
  return step.member.hasStarted && durableVotersOf(cluster).length === 0;
}
