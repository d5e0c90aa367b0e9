import { isOurs, type Member } from "../model/member.js";
import type { Observation } from "../model/observation.js";
import { isDoomed, isOutdated, votersOf } from "../model/roster.js";
import type { StepOf } from "../model/step.js";
import type { Activity, Course } from "./course.js";
import { guarded, isDependable } from "./guard.js";
import { best } from "./ranking.js";

/** How long kube-proxy gets to stop sending new connections to a member. */
const DRAIN_MS = 2000;

/** The leader goes to a voter that stays as it is, so that it need not move again. */
function successorOf(cluster: Observation, leader: Member): Member | undefined {
  const others = votersOf(cluster).filter((other) => other !== leader && isDependable(cluster, other));
  return best(others, (other) => [
    !isDoomed(cluster, other),
    !isOutdated(cluster, other),
    other.answer?.appliedIndex ?? 0,
  ]);
}

/** Stops a member gently: if quorum allows, first move the leadership, then the clients, then take the step. */
export function takeOut(cluster: Observation, step: StepOf<"RemoveMember" | "Restart">, activity: Activity): Course {
  const course = guarded(cluster, step, activity);
  const { member } = step;
  const to = successorOf(cluster, member);
  if (!course.step || !member.isHealthy || !to) return course;
  if (member.isLeader) {
    const notices = [
      { reason: "LeaderMoved", message: `Moved the leadership from ${member.name} to ${to.name}.` } as const,
    ];
    return { activity, step: { kind: "MoveLeader", member, to, notices } };
  }
  const isDrained = (member.clocks.drainedFor ?? 0) >= DRAIN_MS;
  return { activity, step: isDrained ? step : undefined, drains: member.name };
}

/** Removes a member from etcd. Its objects are cleaned up once a quorum shows it gone. */
export function remove(cluster: Observation, member: Member, why: string): Course {
  const name = isOurs(member) ? member.name : `the unknown member ${member.entry?.id}`;
  return takeOut(
    cluster,
    { kind: "RemoveMember", member, notices: [{ reason: "MemberRemoved", message: `Removed ${name}: ${why}.` }] },
    { topic: "Leave", reason: "Leaving", member: member.name, message: `Removing ${name}: ${why}.` },
  );
}
