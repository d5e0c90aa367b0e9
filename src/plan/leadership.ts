/** Moves the leadership off a member before that member stops. */
import { minorityOf } from "../model/audit.js";
import { livePod, type Member } from "../model/member.js";
import type { Observation } from "../model/observation.js";
import { isDoomed, isOutdated, votersOf } from "../model/roster.js";
import type { Step } from "../model/step.js";
import { isDependable } from "./guard.js";
import { best } from "./ranking.js";

/** Its node is being drained, or its Pod was evicted already. */
const isThreatened = (member: Member): boolean => !livePod(member) || member.pod?.node?.isCordoned === true;

/** The leader goes to a voter that stays as it is, so that it need not move again. */
export function successorOf(cluster: Observation, leader: Member): Member | undefined {
  const isFit = (other: Member): boolean => isDependable(cluster, other) && !minorityOf(cluster).includes(other.name);
  return best(
    votersOf(cluster).filter((other) => other !== leader && isFit(other)),
    (other) => [
      !isThreatened(other),
      !isDoomed(cluster, other),
      !isOutdated(cluster, other),
      other.answer?.appliedIndex ?? 0,
    ],
  );
}

export function handOver(member: Member, to: Member, why = ""): Step {
  const message = `Moved the leadership from ${member.name} to ${to.name}${why}.`;
  return { kind: "MoveLeader", member, to, notices: [{ reason: "LeaderMoved", message }] };
}

/** `busy` is the member that a planner is about to stop. It would only have to hand the leadership back. */
export function leadershipChores(cluster: Observation, busy: string | undefined): Step[] {
  const leader = votersOf(cluster).find(({ isLeader, isHealthy }) => isLeader && isHealthy);
  const to = leader && isThreatened(leader) && successorOf(cluster, leader);
  if (!to || isThreatened(to) || to.name === busy) return [];
  return [
    handOver(leader, to, livePod(leader) ? `, as ${leader.pod?.node?.name} is cordoned` : ", as its Pod is ending"),
  ];
}
