/** Who is who among the members. */
import { isDeepStrictEqual } from "node:util";
import { memberName } from "../api/names.js";
import { parseQuantity } from "../api/quantity.js";
import { minorOf } from "../api/version.js";
import { isKeptByPod, isLocked, isOurs, livePod, OVERDUE_MS, podHashIn } from "./member-facts.js";
import type { Member } from "./member.js";
import type { Refusal } from "./memory.js";
import type { Observation } from "./observation.js";
import { allowsNode, domainOf } from "./placement.js";
import { restoreSourceOf } from "./restore-source.js";
import { podHashOf, runSameProgram, type Revision } from "./revision.js";
import { adoptionOf, isBeforeCutover } from "./source.js";
import { keyFor } from "./step.js";

/** Our own voters. Quorum counts unknown members too. */
export const votersOf = ({ members }: Observation): Member[] => members.filter((m) => m.isVoter && isOurs(m));

/** Whether a quorum has confirmed that the member is not in the cluster, and it is not about to be added. */
export function isOut({ hasQuorum }: Observation, { etcdMember, state }: Member): boolean {
  return hasQuorum && !etcdMember && (state === "Leaving" || state === "RollingBack");
}

/** The member on its way in. etcd allows one learner, and one that it lists comes before one that is only planned. */
export function joinerOf(observed: Observation): Member | undefined {
  const joiners = observed.members.filter((m) => isOurs(m) && !m.isVoter && m.claim && !isOut(observed, m));
  return joiners.find(({ etcdMember }) => etcdMember) ?? joiners[0];
}

export const nextNameOf = ({ cluster, nextOrdinal }: Observation): string => memberName(cluster.name, nextOrdinal);

/** The only claim of a cluster that has never run. */
export function bootstrapMemberOf({ clusterID, members }: Observation): Member | undefined {
  const claimed = members.filter(({ claim }) => claim);
  const { memberID, adoption } = claimed[0]?.claim ?? {};
  return !clusterID && claimed.length === 1 && !memberID && !adoption ? claimed[0] : undefined;
}

/** A bootstrap member's claim that was never bound, or never got its snapshot, holds nothing, so it gives way to one that the newer spec asks for. */
export function hasWrongClaim(observed: Observation, member: Member): boolean {
  if (member !== bootstrapMemberOf(observed)) return false;
  const isRestoreWanted = restoreSourceOf(observed) !== undefined;
  if (member.claim?.restore === "Pending" && !isRestoreWanted) return true;
  if (member.claim?.phase !== "Pending") return false;
  if (isRestoreWanted && !member.claim.restore) return true;
  const { attributesClass } = member.claim;
  const wanted = observed.spec.storage.volumeAttributesClassName;
  // Where Kubernetes drops that field, a new claim would lack it too.
  if (attributesClass && wanted && attributesClass !== wanted) return true;
  return !isDeepStrictEqual(member.revision?.template.storage, observed.update?.template.storage);
}

export function hasStaleURL({ etcdMember, peerURL }: Member): boolean {
  return etcdMember !== undefined && etcdMember.peerURLs.join() !== peerURL;
}

export function runs(member: Member, { template }: Revision): boolean {
  return podHashIn(livePod(member)) === podHashOf(template);
}

/** Whether it has yet to be brought to the update revision. */
export function isOutdated({ update }: Observation, member: Member): boolean {
  if (!update) return false;
  return member.revision?.name !== update.name || (livePod(member) !== undefined && !runs(member, update));
}

/** Whether its volume can serve that revision. */
export function volumeFits({ claim, revision }: Member, { template }: Revision): boolean {
  if (!claim || !revision) return true;
  const had = revision.template.storage;
  const wants = template.storage;
  // A claim shows the default class by name, so only its revision can tell that it asked for the default.
  const hasClass = wants.storageClassName === undefined ? had.storageClassName : (claim.storageClassName ?? "");
  const isSameClass = hasClass === wants.storageClassName;
  // A claim that a person has grown is no reason to replace its member.
  return isSameClass && Math.min(claim.size, parseQuantity(had.size) ?? 0) <= (parseQuantity(wants.size) ?? 0);
}

/** Whether the update revision is an older minor than the cluster's, which takes etcd's Downgrade API. */
export function isDowngrade({ current, update }: Observation): boolean {
  return (
    current !== undefined &&
    update !== undefined &&
    minorOf(update.template.version) < minorOf(current.template.version)
  );
}

/** How many voters run under the same value of that topology key as this one, itself included. */
export function crowdOf(observed: Observation, member: Member, key: string): number {
  const domain = domainOf(member.pod?.node, key);
  return domain ? votersOf(observed).filter(({ pod }) => domainOf(pod?.node, key) === domain).length : 0;
}

/** Whether that revision forbids its Pod where it is now. Its volume may be unable to follow the Pod. */
function isMisplaced(observed: Observation, member: Member, { template }: Revision): boolean {
  const node = member.pod?.node;
  const { placement } = template;
  if (node && !allowsNode(template, node)) return true;
  return placement?.spread === "Required" && crowdOf(observed, member, placement.topologyKey) > 1;
}

/** Whether it gets to the update revision by leaving, and a new member takes its place. */
export function goesByReplacement(observed: Observation, member: Member): boolean {
  const { update } = observed;
  if (!update || !isOutdated(observed, member)) return false;
  if (isDowngrade(observed) && member.revision?.template.version !== update.template.version) return false;
  if (!volumeFits(member, update) || isMisplaced(observed, member, update)) return true;
  return observed.spec.rollout.method === "Replace" && !runs(member, update);
}

/** A person asked for it to be replaced, by the annotation or by deleting its claim. */
export function isToBeRemoved({ storedState }: Observation, member: Member): boolean {
  return storedState.replacing === member.name || member.claim?.deleting === true;
}

export const whyToBeRemoved = ({ claim }: Member): string =>
  claim?.deleting ? "its volume claim is being deleted" : "a person asked to replace it";

/** What Kubernetes says, while it refuses to make the member's Pod. */
export function podRefusalOf({ memory }: Observation, member: Member): Refusal | undefined {
  const refusal = member.pod ? undefined : memory.refusals[keyFor("StartPod", member.name)];
  return refusal?.by === "Kubernetes" ? refusal : undefined;
}

/** Whether its Pod runs settings that are neither the current ones nor on trial any more. */
export function runsAbandoned({ current, update }: Observation, member: Member): boolean {
  return current !== undefined && update !== undefined && !runs(member, current) && !runs(member, update);
}

/** Whether the update revision's program has yet to prove itself on a learner. No older minor can join, so a downgrade has none. */
export function needsCanary(observed: Observation): boolean {
  const { current, update } = observed;
  const { canary, surge } = observed.spec.rollout;
  if (!current || !update || !canary.enabled || surge === "Never" || isDowngrade(observed)) return false;
  const proven = [current, ...votersOf(observed).flatMap(({ revision }) => revision ?? [])];
  return !proven.some(({ template }) => runSameProgram(template, update.template));
}

export function isCanary(observed: Observation, member: Member): boolean {
  return !member.isVoter && member.revision?.name === observed.update?.name && needsCanary(observed);
}

/** Whether a member is replaced by leaving first. The only one cannot be, since it has the only copy of the data. */
export const leavesFirst = (observed: Observation): boolean =>
  (observed.spec.rollout.surge === "Never" && observed.replicas > 1) || isBeforeCutover(observed);

/** Whether the members are to stop and keep their volumes. In a withdrawal they leave instead. */
export const isStopped = (observed: Pick<Observation, "replicas" | "storedState">): boolean =>
  observed.replicas === 0 && !adoptionOf(observed);

/** The voters that others are to take the place of. */
export function outgoingOf(observed: Observation): Member[] {
  return votersOf(observed).filter((member) => isToBeRemoved(observed, member) || goesByReplacement(observed, member));
}

/** The voters whose data is still there, and goes with their Pods. */
export const keptByPodsIn = (members: Member[]): Member[] =>
  members.filter((member) => member.isVoter && isKeptByPod(member) && !member.loss);

/** A Pod in its grace period is about to stop. One that is well past it has a dead kubelet, and serves on. */
export function isDependable({ now }: Observation, { isHealthy, pod }: Member): boolean {
  return isHealthy && (pod?.deleteBy ?? -Infinity) + OVERDUE_MS < now;
}

export const isSettled = (member: Member): boolean => member.isHealthy && livePod(member)?.ready === true;

const HELD_UP_MS = 10_000;

/** Its etcd is well, but another container has kept its Pod from clients for so long that it is as good as down. */
export const isHeldUp = ({ isHealthy, clocks }: Member): boolean => isHealthy && (clocks.heldUpFor ?? 0) > HELD_UP_MS;

/** The item with the highest scores. An earlier score outweighs all later ones. */
export function best<T>(items: T[], scoresOf: (item: T) => (number | boolean)[]): T | undefined {
  const scored = items.map((item) => ({ item, scores: scoresOf(item).map(Number) }));
  const lead = (a: number[], b: number[]): number => a.map((score, i) => score - (b[i] ?? 0)).find(Boolean) ?? 0;
  return scored.sort((a, b) => lead(b.scores, a.scores))[0]?.item;
}

/** Whether a rollout has given its turn to another cluster's, as after a pause, and waits to get it back. */
export const awaitsTurn = ({ mayRollOut, storedState }: Observation): boolean =>
  !mayRollOut && storedState.rollout?.state === "Rolling";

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
