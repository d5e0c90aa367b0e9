/** Who is who among the members. */
import { isDeepStrictEqual } from "node:util";
import { parseQuantity } from "../api/quantity.js";
import { peerURL } from "./address.js";
import { isOurs, livePod, podHashIn, type Member } from "./member.js";
import type { Observation } from "./observation.js";
import { allowsNode } from "./placement.js";
import { podHashOf, runSameProgram, type Revision } from "./revision.js";
import { minorOf } from "./version.js";
import { seedOf } from "./seed.js";
import type { Refusal } from "./memory.js";

/** Our own voters. Quorum counts strangers too. */
export const votersOf = ({ members }: Observation): Member[] => members.filter((m) => m.isVoter && isOurs(m));

/** Whether a quorum has confirmed that the member is not in the cluster, and it is not about to be added. */
export function isOut({ hasQuorum }: Observation, { entry, state }: Member): boolean {
  return hasQuorum && !entry && (state === "Leaving" || state === "RollingBack");
}

/** The member on its way in. etcd allows one learner, and one that it lists comes before one that is only planned. */
export function joinerOf(cluster: Observation): Member | undefined {
  const joiners = cluster.members.filter((m) => isOurs(m) && !m.isVoter && m.claim && !isOut(cluster, m));
  return joiners.find(({ entry }) => entry) ?? joiners[0];
}

/** The only claim of a cluster that has never run. */
export function founderOf({ clusterID, members }: Observation): Member | undefined {
  const claimed = members.filter(({ claim }) => claim);
  return !clusterID && claimed.length === 1 && !claimed[0]?.claim?.memberID ? claimed[0] : undefined;
}

/** A founder's claim that was never bound, or never got its snapshot, holds nothing, so it gives way to one that the newer spec asks for. */
export function isMisordered(cluster: Observation, member: Member): boolean {
  if (member !== founderOf(cluster)) return false;
  const isSeedWanted = seedOf(cluster) !== undefined;
  if (member.claim?.seed === "Pending" && !isSeedWanted) return true;
  if (member.claim?.phase !== "Pending") return false;
  if (isSeedWanted && !member.claim.seed) return true;
  return !isDeepStrictEqual(member.revision?.template.storage, cluster.target?.template.storage);
}

export function hasStaleURL({ cluster }: Observation, { entry, name }: Member): boolean {
  return entry !== undefined && entry.peerURLs.join() !== peerURL(cluster, name);
}

export function runs(member: Member, { template }: Revision): boolean {
  return podHashIn(livePod(member)) === podHashOf(template);
}

/** Whether it has yet to be brought to the target revision. */
export function isOutdated({ target }: Observation, member: Member): boolean {
  if (!target) return false;
  return member.revision?.name !== target.name || (livePod(member) !== undefined && !runs(member, target));
}

/** Whether its volume can serve that revision. */
export function volumeFits({ claim, revision }: Member, { template }: Revision): boolean {
  if (!claim || !revision) return true;
  const [had, wants] = [revision.template.storage, template.storage];
  // A claim shows the default class by name, so only its revision can tell that it asked for the default.
  const hasClass = wants.storageClassName === undefined ? had.storageClassName : (claim.storageClassName ?? "");
  const isSameClass = hasClass === wants.storageClassName;
  // A claim that a person has grown is no reason to replace its member.
  return isSameClass && Math.min(claim.size, parseQuantity(had.size) ?? 0) <= (parseQuantity(wants.size) ?? 0);
}

/** Whether the target is an older minor than the cluster's, which takes etcd's Downgrade API. */
export function isDowngrade({ good, target }: Observation): boolean {
  return (
    good !== undefined && target !== undefined && minorOf(target.template.version) < minorOf(good.template.version)
  );
}

/** Whether it gets to the target revision by leaving, after a new member has joined. */
export function goesByReplacement(cluster: Observation, member: Member): boolean {
  const { target } = cluster;
  if (!target || !isOutdated(cluster, member)) return false;
  if (isDowngrade(cluster) && member.revision?.template.version !== target.template.version) return false;
  const node = member.pod?.node;
  if (!volumeFits(member, target) || (node && !allowsNode(target.template, node))) return true;
  return cluster.cluster.spec.rollout.method === "Replace" && !runs(member, target);
}

/** A person asked for it to be replaced, by the annotation or by deleting its claim. */
export function isDoomed({ ledger }: Observation, member: Member): boolean {
  return ledger.replacing === member.name || member.claim?.deleting === true;
}

export const whyDoomed = ({ claim }: Member): string =>
  claim?.deleting ? "its volume claim is being deleted" : "a person asked to replace it";

/** What Kubernetes says, while it refuses to make the member's Pod. */
export function podRefusalOf({ memory }: Observation, member: Member): Refusal | undefined {
  const refusal = member.pod ? undefined : memory.refusals[`StartPod ${member.name}`];
  return refusal?.by === "Kubernetes" ? refusal : undefined;
}

/** Whether its Pod runs settings that are neither the last good ones nor on trial any more. */
export function runsAbandoned({ good, target }: Observation, member: Member): boolean {
  return good !== undefined && target !== undefined && !runs(member, good) && !runs(member, target);
}

/** Whether the target's program has yet to prove itself on a learner. No older minor can join, so a downgrade has none. */
export function needsCanary(cluster: Observation): boolean {
  const { good, target } = cluster;
  if (!good || !target || !cluster.cluster.spec.rollout.canary.enabled || isDowngrade(cluster)) return false;
  const proven = [good, ...votersOf(cluster).flatMap(({ revision }) => revision ?? [])];
  return !proven.some(({ template }) => runSameProgram(template, target.template));
}

export function isCanary(cluster: Observation, member: Member): boolean {
  return !member.isVoter && member.revision?.name === cluster.target?.name && needsCanary(cluster);
}

/** The voters that will leave once somebody has taken their place. */
export function outgoingOf(cluster: Observation): Member[] {
  return votersOf(cluster).filter((member) => isDoomed(cluster, member) || goesByReplacement(cluster, member));
}
