/** Brings members to the update revision on their own volumes. Replacements are a join and a scale-in. */
import { timeOf } from "../../api/time.js";
import { minorOf } from "../../api/version.js";
import type { Observation } from "../../cluster/observation.js";
import { isLoading } from "../../member/facts/clocks.js";
import { livePod } from "../../member/facts/facts.js";
import { isHeldUp, isSettled } from "../../member/facts/fitness.js";
import { mustKeepPod } from "../../member/facts/last-copy.js";
import type { Member } from "../../member/facts/member.js";
import { newestFollower } from "../../member/facts/ranking.js";
import { goesByReplacement } from "../../member/facts/replacement.js";
import { joinerOf, votersOf } from "../../member/facts/roles.js";
import { otherContainerFindingOf } from "../../member/health.js";
import { timeLeftToJoin } from "../../member/join/deadline.js";
import { outageOf } from "../../member/restarts.js";
import { demandOf, shortfallOf } from "../../member/scale.js";
import { podRefusalOf } from "../../plan/back-off.js";
import type { Intent } from "../../plan/intent.js";
import type { Progress } from "../../plan/proposal.js";
import { loadsFasterWith } from "../../revision/resources.js";
import type { Revision } from "../../revision/revision.js";
import { awaitsTurn, isDowngrade, isOutdated, needsCanary, volumeFits } from "../../revision/running.js";

export const PENDING = "The rollout waits for those of other clusters, as --max-concurrent-rollouts says.";
const RAISE_MS = 15_000;

const rolling = (message: string, member?: string): Progress => ({
  topic: "Rollout",
  reason: "RollingOut",
  message,
  member,
});

/** The time that a member on the new revision has left to come back. */
export function timeLeftToReturn({ cluster }: Observation, { clocks }: Member): number {
  const { rollout, repair } = cluster.spec;
  const untilReplaced = clocks.isDead ? repair.unhealthyTimeoutSeconds * 1000 - clocks.deadFor : Infinity;
  return Math.min(rollout.progressDeadlineSeconds * 1000 - clocks.stalledFor, untilReplaced);
}

function restart(observed: Observation, member: Member, revision: Revision): Intent {
  const progress = rolling(`Restarting ${member.name} on revision ${revision.name}.${outageOf(observed)}`, member.name);
  return { kind: "Restart", member, revision, progress };
}

/** An older binary may start on a volume only after etcd has turned that volume's files back. */
function isReadyForOlder(observed: Observation, { answer, revision }: Member, update: Revision): boolean {
  const minor = minorOf(update.template.version);
  if (minorOf(revision?.template.version ?? "") <= minor) return true;
  if (observed.clusterMinor === undefined || observed.clusterMinor > minor) return false;
  return !isDowngrade(observed) || (answer?.storageMinor ?? Infinity) <= minor;
}

function isCurable(observed: Observation, member: Member): boolean {
  const { update, current } = observed;
  const { cause } = member.clocks;
  if (member.foreignData || mustKeepPod(observed, member)) return false;
  if (member.isHealthy) return isHeldUp(member);
  if (podRefusalOf(observed, member)) return true;
  if (update && loadsFasterWith(observed, member, update.template)) return true;
  const isOnAbandoned = ![current, update].includes(member.revision) && !isLoading(member);
  const isFailing = cause !== undefined && cause.reason !== "PeerUnreachable";
  const ready = livePod(member)?.ready;
  return ready ? isOnAbandoned && !member.answer : ready === false && (isFailing || isOnAbandoned);
}

/** A member that is down loses nothing by a restart, and the update may be its cure: more memory, or the old version. */
export function planCure(observed: Observation): Intent | undefined {
  const { update } = observed;
  if (!update || needsCanary(observed)) return undefined;
  const member = votersOf(observed)
    .filter(
      (voter) => isOutdated(observed, voter) && volumeFits(voter, update) && isReadyForOlder(observed, voter, update),
    )
    .find((voter) => isCurable(observed, voter));
  return member && { ...restart(observed, member, update), priority: "Urgent" };
}

function waitFor(observed: Observation, member: Member): Intent {
  const isOnTrial = !member.isHealthy && observed.update !== observed.current && !isOutdated(observed, member);
  const deadline = isOnTrial
    ? ` If it is not by ${timeOf(observed.now + timeLeftToReturn(observed, member))}, all is rolled back.`
    : "";
  const other = member.isHealthy && otherContainerFindingOf(member);
  return {
    kind: "Wait",
    progress: rolling(
      `Waiting for ${member.name} to be healthy and ready${other ? `: ${other.message}` : ""}.${deadline}`,
      member.name,
    ),
  };
}

function planDowngrade(observed: Observation, update: Revision): Intent | undefined {
  const minor = minorOf(update.template.version);
  if (votersOf(observed).every((member) => isReadyForOlder(observed, member, update))) return undefined;
  const progress = rolling(`Waiting for etcd to take its cluster version and its files back to 3.${minor}.`);
  const isDue = observed.storedState.downgrade === minor && (observed.clusterMinor ?? 0) > minor;
  return { kind: "Wait", progress, step: isDue ? { kind: "EnableDowngrade", minor, needsLiveRead: true } : undefined };
}

/** The restart that would cure a Pod needs the downgrade first, so that does not wait for the Pod to be ready. */
function planDowngradeForCure(observed: Observation, update: Revision): Intent | undefined {
  const voters = votersOf(observed);
  const needsCure = voters.every(({ isHealthy }) => isHealthy) && voters.some(isHeldUp);
  return needsCure ? planDowngrade(observed, update) : undefined;
}

/** A downgrade that is no longer wanted would hold the cluster version down for ever, and none lets a member join. */
export function planDowngradeCancel(observed: Observation): Intent | undefined {
  const { storedState, update } = observed;
  if (storedState.downgrade === undefined || !update) return undefined;
  if (minorOf(update.template.version) <= storedState.downgrade && !demandOf(observed)) return undefined;
  return {
    kind: "Wait",
    priority: "Urgent",
    progress: rolling(`Cancelling the downgrade to 3.${storedState.downgrade}.`),
    step: { kind: "CancelDowngrade" },
  };
}

/** That takes etcd about 4 s. What holds it down for longer is a downgrade that the stored state does not know of. */
function awaitClusterVersion({ members }: Observation): Intent {
  // A learner that has not started holds it down as well.
  const isOverdue = members.every(({ etcdMember, clocks }) => !etcdMember || (clocks.connectedFor ?? 0) > RAISE_MS);
  const progress = rolling("Waiting for etcd to raise its cluster version.");
  return { kind: "Wait", progress, step: isOverdue ? { kind: "CancelDowngrade" } : undefined };
}

/** A joiner that does not start on the update revision fails the rollout at its deadline, so no voter is risked before. */
function isTriedOnJoiner(observed: Observation): boolean {
  const joiner = joinerOf(observed);
  if (!joiner || joiner.revision !== observed.update || observed.update === observed.current) return false;
  return !joiner.answer && timeLeftToJoin(observed, joiner) < Infinity;
}

/** One at a time, only while all are well, and the leader last. */
export function planRollout(observed: Observation): Intent | undefined {
  const { update } = observed;
  const voters = votersOf(observed);
  const outdated = voters.filter((member) => isOutdated(observed, member));
  if (!update || (outdated.length === 0 && observed.storedState.rollout?.state !== "Rolling")) return undefined;
  const unsettled = voters.find((member) => !isSettled(member));
  if (unsettled) return planDowngradeForCure(observed, update) ?? waitFor(observed, unsettled);
  if (awaitsTurn(observed))
    return { kind: "Wait", progress: { topic: "Rollout", reason: "RolloutPending", message: PENDING } };
  // A voter too many leaves first, so that no member is restarted only to be removed.
  if (shortfallOf(observed) < 0) return undefined;
  const inPlace = needsCanary(observed) ? [] : outdated.filter((member) => !goesByReplacement(observed, member));
  const next = newestFollower(inPlace);
  if (!next) return outdated.length > 0 ? undefined : awaitClusterVersion(observed);
  return isTriedOnJoiner(observed) ? undefined : (planDowngrade(observed, update) ?? restart(observed, next, update));
}
