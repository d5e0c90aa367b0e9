import { livePod, type Member } from "../model/member.js";
import type { Observation } from "../model/observation.js";
import { podRefusalOf } from "../model/roster.js";
import type { Activity } from "../plan/course.js";

/** How long a new Pod may be down before that is no longer taken for its restart. */
const RESTART_MS = 60_000;

/** Whether a voter is down because quorate restarts it, and nothing has gone wrong with that. */
export function isRestarting(cluster: Observation, activities: Activity[], voter: Member): boolean {
  if (voter.clocks.cause ?? voter.loss ?? podRefusalOf(cluster, voter)) return false;
  const [pod, isOnTrial] = [livePod(voter), cluster.target !== cluster.good && voter.revision === cluster.target];
  // A rollout also waits for a member that it has not touched.
  const isNew = !pod || (pod.container.restarts === 0 && (isOnTrial || cluster.now - pod.createdAt < RESTART_MS));
  if (!isNew || (pod?.ready && voter.probe?.kind === "Refusal")) return false;
  // With one or two voters a restart takes the quorum, and then no planner speaks.
  if (!cluster.hasQuorum) return isOnTrial;
  return activities.some(({ topic, member }) => topic === "Rollout" && member === voter.name);
}
