/** When a rollout begins, pauses and goes on. */
import type { RolloutRecord } from "../../api/stored-state.js";
import { minorVersion } from "../../api/version.js";
import type { Observation } from "../../cluster/observation.js";
import { livePod } from "../../member/facts/facts.js";
import { isBlockedBySidecar, isSettled } from "../../member/facts/fitness.js";
import type { Member } from "../../member/facts/member.js";
import { currentJoiner, ownVoters } from "../../member/facts/roles.js";
import { missingVoterCount } from "../../member/scale.js";
import { podRefusal } from "../../plan/back-off.js";
import type { StateChange } from "../../plan/intent.js";
import { isHeldBack, rolloutKey, rolloutWaitsForWindow } from "../../revision/holds.js";
import { loadsFasterWith } from "../../revision/resources.js";
import { runSameProgram, type Revision } from "../../revision/revision.js";
import { isCanary, isOutdated, runsRevision } from "../../revision/running.js";
import { findTrial, isTried, mayBeRolledOut } from "../../revision/trial.js";
import { addsOnlyResources, isUrgentChange, withUrgentParts } from "../../revision/urgent.js";

export function activeRollout({ storedState }: Observation): RolloutRecord | undefined {
  return storedState.rollout?.state === "Rolling" ? storedState.rollout : undefined;
}

function isPending({ current, storedState: { rollout } }: Observation, { name }: Revision): boolean {
  return current !== undefined && name !== current.name && (rollout?.revision !== name || rollout.state === "Succeed");
}

/** Whether the spec asks for a template revision whose rollout has not started. */
export const isRolloutPending = (observed: Observation): boolean =>
  observed.desired !== undefined && isPending(observed, observed.desired);

const trialResult = ({ storedState }: Observation, { template }: Revision): string | undefined =>
  findTrial(storedState, template)?.result;

/** Whether the wait may be long. A trial that runs takes only seconds. */
const waitsLong = (observed: Observation, revision: Revision): boolean =>
  rolloutWaitsForWindow(observed) || (isHeldBack(observed, revision) && trialResult(observed, revision) !== undefined);

/** Whether the voter has failed. One that only restarts, or whose Pod was deleted, has not. */
export function hasFailed(observed: Observation, member: Member, next: Revision): boolean {
  if (member.isHealthy) return isBlockedBySidecar(member);
  const { cause, oomKill } = member.clocks;
  const isMute = !observed.hasQuorum && livePod(member)?.ready === true && !member.answer;
  return (
    Boolean(cause ?? oomKill ?? podRefusal(observed, member)) ||
    isMute ||
    loadsFasterWith(observed, member, next.template)
  );
}

/** A change that was made while a voter was down may be its fix. One that already waited before is not. */
function mayBeFix(observed: Observation, revision: Revision): boolean {
  const { current, hasQuorum, storedState } = observed;
  if (trialResult(observed, revision) === "Refused" || storedState.postponed === rolloutKey(observed)) return false;
  if (hasQuorum && minorVersion(revision.template.version) !== minorVersion(current?.template.version ?? ""))
    return false;
  return ownVoters(observed).some((voter) => hasFailed(observed, voter, revision));
}

const hasReachedVoter = (observed: Observation): boolean =>
  ownVoters(observed).some((voter) => isOutdated({ ...observed, update: observed.current }, voter));

/** The urgent parts of a change that waits, as a revision of their own. */
export function urgentRevision(observed: Observation): Revision | undefined {
  const { desired, current, update, isAccepted } = observed;
  if (!desired || !current || !update || !isAccepted) return undefined;
  if (!isPending(observed, desired) || !waitsLong(observed, desired)) return undefined;
  const base = hasReachedVoter(observed) ? update : current;
  const urgent = withUrgentParts(observed, base, desired);
  return urgent.name !== base.name && isPending(observed, urgent) ? urgent : undefined;
}

/** The revision whose rollout is to begin now, if the cluster has its turn and its backup. */
export function revisionToBegin(observed: Observation): Revision | undefined {
  const { desired } = observed;
  if (!desired || !isPending(observed, desired) || !observed.storedState.clusterID) return undefined;
  const urgent = urgentRevision(observed);
  // More memory or space for a failed voter must not bring along the change that was waiting already.
  const isFix = mayBeFix(observed, desired) && !(urgent && observed.storedState.postponed);
  if ((isFix || !isHeldBack(observed, desired)) && !observed.rolloutHold) return desired;
  return urgent && mayBeRolledOut(observed, urgent) ? urgent : undefined;
}

export const hasSlot = (observed: Observation): boolean =>
  observed.mayRollOut || activeRollout(observed) !== undefined || !observed.hasQuorum;

/** Members of two minor versions should not run side by side for long, and no member can join during a downgrade. */
function mustFinish(observed: Observation): boolean {
  const minors = new Set(ownVoters(observed).map(({ revision }) => minorVersion(revision?.template.version ?? "")));
  return minors.size > 1 || observed.storedState.downgrade !== undefined;
}

/** Whether the members' restarts for that revision need a maintenance window. A rollback's never do. */
export function needsWindow(observed: Observation, { name, template }: Revision): boolean {
  const { current } = observed;
  if (!current || name === current.name) return false;
  return !isUrgentChange(observed, current.template, template) && !mustFinish(observed);
}

const awaitsWindow = (observed: Observation, revision: Revision): boolean =>
  rolloutWaitsForWindow(observed) && needsWindow(observed, revision);

function newRecord(observed: Observation, from: string, next: Revision): RolloutRecord {
  return {
    state: "Rolling",
    revision: next.name,
    from,
    to: next.template.version,
    isUntried: !isTried(observed, next) || undefined,
    paused: !mayBeRolledOut(observed, next) || awaitsWindow(observed, next) ? "ExceptRepairs" : undefined,
  };
}

/**
 * Whether the spec has gone back from the etcd that is being rolled out, even if it keeps the rest of that change. An
 * etcd that no voter runs yet is also given up for any other.
 */
function isVersionTakenBack(observed: Observation, current: Revision, desired: Revision): boolean {
  const { update = current } = observed;
  const keepsProgram = ({ template }: Revision): boolean => runSameProgram(template, current.template);
  const keepsMinor = ({ template }: Revision): boolean =>
    minorVersion(template.version) === minorVersion(current.template.version);
  if ([keepsProgram, keepsMinor].some((keeps) => keeps(desired) && !keeps(update))) return true;
  return !keepsProgram(update) && !runSameProgram(update.template, desired.template) && !hasReachedVoter(observed);
}

/** The newest spec wins. Members go straight to it, whichever revision they run. */
export function beginRollout(observed: Observation): StateChange | undefined {
  const { desired, current, storedState } = observed;
  if (!desired || !current || !storedState.clusterID || !(desired.name in observed.revisions)) return undefined;
  const isReverted =
    desired.name === current.name && storedState.rollout !== undefined && storedState.rollout.revision !== current.name;
  const next = revisionToBegin(observed);
  // While the rest of the change waits, the upgrade must not go on to its point of no return.
  if (isReverted || (next !== desired && isVersionTakenBack(observed, current, desired)))
    return { change: { rollout: undefined } };
  if (!next || !(next.name in observed.revisions) || !hasSlot(observed)) return undefined;
  const rollout = newRecord(observed, current.template.version, next);
  return { change: next === desired ? { rollout } : { rollout, postponed: rolloutKey(observed) } };
}

/** Whether no restart, replacement or baking is half done. */
function isBetweenMembers(observed: Observation, { canary }: RolloutRecord, update: Revision): boolean {
  const isRestarting = (voter: Member): boolean =>
    voter.revision === update && !(isSettled(voter) && runsRevision(voter, update));
  if (!observed.hasQuorum || ownVoters(observed).some(isRestarting)) return false;
  const joiner = currentJoiner(observed);
  if (joiner && isCanary(observed, joiner)) return !joiner.pod?.node || canary?.passedAt !== undefined;
  return joiner?.revision !== update && missingVoterCount(observed) === 0;
}

function pausedRecord(observed: Observation, rollout: RolloutRecord, update: Revision): RolloutRecord | undefined {
  const { current } = observed;
  const isRefused = rollout.isUntried && trialResult(observed, update) === "Refused";
  if (isRefused || !current) return undefined;
  const isRepairing = rollout.paused === "ExceptRepairs" && !ownVoters(observed).every(isSettled);
  if (isRepairing || addsOnlyResources(observed, current.template, update.template))
    return { ...rollout, paused: "ExceptRepairs" };
  // A rollout that no voter has yet is pending again, which removes its canary.
  return hasReachedVoter(observed) ? { ...rollout, paused: "Fully", canary: undefined } : undefined;
}

function pause(observed: Observation, rollout: RolloutRecord, update: Revision): StateChange | undefined {
  const next = pausedRecord(observed, rollout, update);
  if (next) return next.paused === rollout.paused ? undefined : { change: { rollout: next } };
  const baked = rollout.canary?.passedAt === undefined ? {} : { baked: rollout.revision };
  return { change: { rollout: undefined, ...baked } };
}

export function pauseOrResume(observed: Observation): StateChange | undefined {
  const rollout = activeRollout(observed);
  const { update } = observed;
  if (!rollout || !update) return undefined;
  if (rollout.isUntried && isTried(observed, update))
    return { change: { rollout: { ...rollout, isUntried: undefined } } };
  const awaitsTrial = rollout.isUntried && !mayBeRolledOut(observed, update);
  const isUnfinished = ownVoters(observed).some((voter) => isOutdated(observed, voter));
  if (!awaitsTrial && !(isUnfinished && awaitsWindow(observed, update)))
    return rollout.paused && { change: { rollout: { ...rollout, paused: undefined } } };
  if (!awaitsTrial && !rollout.paused && !isBetweenMembers(observed, rollout, update)) return undefined;
  return pause(observed, rollout, update);
}

/** Records that the change waits while all voters are well, so that a later failure does not make it look like a fix. */
export function notePostponed(observed: Observation): StateChange | undefined {
  const { desired, storedState, hasQuorum } = observed;
  if (!desired || !isPending(observed, desired) || !hasQuorum || !waitsLong(observed, desired)) return undefined;
  const postponed = rolloutKey(observed);
  return storedState.postponed !== postponed && ownVoters(observed).every(isSettled)
    ? { change: { postponed } }
    : undefined;
}

/** It is recorded, because the failure no longer shows once the failed Pod has been deleted. */
export function noteOutage(observed: Observation): StateChange | undefined {
  const rollout = activeRollout(observed);
  const { update, hasQuorum } = observed;
  if (!rollout || !update || hasQuorum || rollout.mayFixOutage) return undefined;
  const needsSettings = (voter: Member): boolean =>
    voter.revision !== undefined &&
    !runSameProgram(voter.revision.template, update.template) &&
    hasFailed(observed, voter, update);
  return ownVoters(observed).some(needsSettings)
    ? { change: { rollout: { ...rollout, mayFixOutage: true } } }
    : undefined;
}
