import { isOurs, type Member } from "../model/member.js";
import type { Observation } from "../model/observation.js";
import { keyOf, type StepOf } from "../model/step.js";
import type { Activity, Course } from "./course.js";
import { guarded } from "./guard.js";
import { handOver, successorOf } from "./leadership.js";

/** How long kube-proxy gets to stop sending new connections to a member. */
const DRAIN_MS = 2000;

/** Stops a member gently: if quorum allows, first move the leadership, then the clients, then take the step. */
export function takeOut(
  cluster: Observation,
  step: StepOf<"RemoveMember" | "Restart" | "Defragment">,
  activity: Activity,
): Course {
  const course = guarded(cluster, step, activity);
  const { member } = step;
  const to = successorOf(cluster, member);
  if (!course.step || !member.isHealthy || !to) return course;
  if (member.isLeader) return { activity, step: handOver(member, to) };
  // It keeps its clients while Kubernetes would refuse its next Pod.
  if (cluster.memory.refusals[keyOf(step)]?.by === "Kubernetes") return course;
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
