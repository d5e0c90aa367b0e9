import type { Member } from "../model/member.js";
import type { Observation } from "../model/observation.js";
import type { StepOf } from "../model/step.js";
import { quorumOf } from "../model/view.js";
import type { Activity, Course } from "./course.js";

export type Change = StepOf<"AddLearner" | "Promote" | "UpdatePeerURL" | "RemoveMember" | "Restart" | "Defragment">;

/** A Pod in its grace period is about to stop. One that outlives it has a dead kubelet, and serves on. */
export function isDependable({ now }: Observation, { isHealthy, pod }: Member): boolean {
  return isHealthy && (pod?.deleteBy ?? -Infinity) < now;
}

function tallyAfter(cluster: Observation, { kind, member }: Change): { voters: number; healthy: number } {
  const others = cluster.members.filter((other) => other.isVoter && other !== member);
  const [voters, healthy] = [others.length, others.filter((other) => isDependable(cluster, other)).length];
  switch (kind) {
    case "AddLearner":
    case "RemoveMember":
      return { voters, healthy };
    case "Promote":
      return { voters: voters + 1, healthy: healthy + 1 };
    case "UpdatePeerURL":
      return { voters: voters + 1, healthy: healthy + Number(member.isHealthy) };
    case "Restart":
    case "Defragment":
      return { voters: voters + 1, healthy };
  }
}

/** Why a change would leave no quorum, counting the voters that are healthy now. Every planner asks this. */
export function riskOf(cluster: Observation, change: Change): string | undefined {
  if (!cluster.hasQuorum) return "there is no quorum";
  const { voters, healthy } = tallyAfter(cluster, change);
  // With one or two voters there is no other way to restart or defragment.
  if ((change.kind === "Restart" || change.kind === "Defragment") && voters <= 2 && healthy === voters - 1)
    return undefined;
  if (healthy >= quorumOf(voters)) return undefined;
  return `it would leave ${healthy} healthy of ${voters} voters, and quorum needs ${quorumOf(voters)}`;
}

/** The change, or a wait for as long as it is unsafe. */
export function guarded(cluster: Observation, change: Change, activity: Activity): Course {
  const risk = riskOf(cluster, change);
  if (!risk) return { activity, step: change };
  const reason = activity.topic === "Join" ? "WaitingForQuorum" : "QuorumAtRisk";
  return { activity: { ...activity, reason, message: `${activity.message} This waits, because ${risk}.` } };
}
