/** How far a member can be relied on. */
import type { Observation } from "../../cluster/observation.js";
import { isLocked, livePod, OVERDUE_MS } from "./facts.js";
import type { Member } from "./member.js";

/** A Pod in its grace period is about to stop. One that is well past it has a dead kubelet, and serves on. */
export function isDependable({ now }: Observation, { isHealthy, pod }: Member): boolean {
  return isHealthy && (pod?.deleteBy ?? -Infinity) + OVERDUE_MS < now;
}

export const isSettled = (member: Member): boolean => member.isHealthy && livePod(member)?.ready === true;

const HELD_UP_MS = 10_000;

/** Its etcd is well, but another container has kept its Pod from clients for so long that it is as good as down. */
export const isHeldUp = ({ isHealthy, clocks }: Member): boolean => isHealthy && (clocks.heldUpFor ?? 0) > HELD_UP_MS;

export function hasStaleURL({ etcdMember, address }: Member): boolean {
  return etcdMember !== undefined && etcdMember.peerURLs.join() !== address.peerURL;
}

/**
 * A learner can catch up over connections that it opened itself while nobody can reach it. Unless its log shows the
 * leader's own connection, the leader must stay connected for longer than a dial may take: a second plus an election
 * timeout.
 */
export function isFitToVote({ clocks, claim, revision, pod }: Member): boolean {
  const dialTimeout = 1000 + (Number(revision?.template.options["election-timeout"]) || 1000);
  const isReachable = clocks.isReachedByLeader === true || (clocks.connectedFor ?? 0) > dialTimeout + 200;
  return clocks.isCaughtUp && isReachable && claim?.clusterID !== undefined && isLocked(pod);
}
