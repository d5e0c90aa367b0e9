/** Which template revision each member runs, and whether the update revision needs a canary. */
import { parseQuantity } from "../api/quantity.js";
import { minorOf } from "../api/version.js";
import type { Observation } from "../cluster/observation.js";
import { livePod, podHashIn } from "../member/facts/facts.js";
import type { Member } from "../member/facts/member.js";
import { votersOf } from "../member/facts/roles.js";
import { podHashOf, runSameProgram, type Revision } from "./revision.js";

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

/** Whether its Pod runs settings that are neither the current ones nor on trial any more. */
export function runsAbandoned({ current, update }: Observation, member: Member): boolean {
  return current !== undefined && update !== undefined && !runs(member, current) && !runs(member, update);
}

/** Whether the update revision is an older minor than the cluster's, which takes etcd's Downgrade API. */
export function isDowngrade({ current, update }: Observation): boolean {
  return (
    current !== undefined &&
    update !== undefined &&
    minorOf(update.template.version) < minorOf(current.template.version)
  );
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

/** Whether a rollout has given its turn to another cluster's, as after a pause, and waits to get it back. */
export const awaitsTurn = ({ mayRollOut, storedState }: Observation): boolean =>
  !mayRollOut && storedState.rollout?.state === "Rolling";
