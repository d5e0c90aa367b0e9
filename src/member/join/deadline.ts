/** When a join has failed, and when the next may begin. */
import { digest } from "../../api/digest.js";
import { ordinalOf } from "../../api/names.js";
import type { FailedJoin } from "../../api/stored-state.js";
import { minorOf } from "../../api/version.js";
import type { Observation } from "../../cluster/observation.js";
import type { StateChange } from "../../plan/intent.js";
import type { ClusterEvent } from "../../plan/step.js";
import type { Cause } from "../facts/diagnosis.js";
import { isFitToVote } from "../facts/fitness.js";
import type { Member } from "../facts/member.js";
import { isSource, memberOrdinal } from "../facts/owner.js";
import { leavesFirst } from "../facts/replacement.js";
import { joinerOf, votersOf } from "../facts/roles.js";
import { otherContainerFindingOf } from "../health.js";
import { demandOf } from "../scale.js";

/** The cap is low because nothing tells us that a network has healed. */
const BACK_OFF_MS = [2000, 4000, 8000];

/** A Pod that waits for room is what makes an autoscaler add a node. */
function waitsForRoom({ pod, clocks: { cause, stage } }: Member): boolean {
  const isTiedToNode = /volume node affinity|PersistentVolume's node affinity/.test(cause?.message ?? "");
  return !pod?.node && !isTiedToNode && stage < 3;
}

/** The time that a join has left without progress. Infinite where a new attempt cannot help. */
export function timeLeftToJoin(observed: Observation, joiner: Member): number {
  const { cluster, current, update } = observed;
  // Beside a source of one, it waits for the cutover.
  if (observed.members.some(isSource) && isFitToVote(joiner)) return Infinity;
  // Where a voter has left for it, the cluster stays short of one until the rollout is given up.
  const mayWait = update === current || !leavesFirst(observed);
  if (waitsForRoom(joiner) && mayWait && joiner.revision?.name === update?.name) return Infinity;
  const { repair, rollout } = cluster.spec;
  const limit = joiner.revision?.name === current?.name ? Infinity : rollout.progressDeadlineSeconds;
  return Math.min(repair.joinTimeoutSeconds, limit) * 1000 - joiner.clocks.stalledFor;
}

/** What holds a joiner up, when nobody has said. */
export function stallOf({ answer, probe, pod, clocks }: Member): Cause {
  const applied = `it has applied ${answer?.appliedIndex} of the leader's ${clocks.leaderIndex ?? "many"} entries`;
  if (answer) return { reason: "CatchUpStalled", message: `${applied}, and gets no closer` };
  const silence = probe && probe.kind !== "Answer" ? `it does not answer the operator (${probe.message})` : undefined;
  return { reason: "CatchUpStalled", message: silence ?? (pod ? "its container has not started" : "it has no Pod") };
}

export const inputsOf = ({ cluster, pullSecrets }: Observation): string =>
  digest([cluster.generation, pullSecrets ?? ""]);

function failedJoinOf(observed: Observation, joiner: Member, { reason, message }: Cause): FailedJoin {
  const attempts = (observed.storedState.failedJoin?.attempts ?? 0) + 1;
  return {
    member: joiner.name,
    revision: joiner.revision?.name ?? "",
    attempts,
    reason,
    words: message,
    at: observed.now,
    inputs: inputsOf(observed),
  };
}

/** The last failure, as long as nothing has changed that could cure it. */
export function standingFailure(observed: Observation): FailedJoin | undefined {
  const { failedJoin } = observed.storedState;
  return failedJoin?.inputs === inputsOf(observed) ? failedJoin : undefined;
}

export function retryTimeOf({ at, attempts }: FailedJoin): number {
  return at + (BACK_OFF_MS[Math.min(attempts, BACK_OFF_MS.length) - 1] ?? 0);
}

/** A downgrade that a person enabled, or that a lost stored state knew of, keeps every joiner out. Noted, it is cancelled. */
function strayDowngrade({ current }: Observation, { message }: Cause): StateChange["change"] {
  const isKeptOut = current && message.includes("incompatible with current running cluster");
  return isKeptOut ? { downgrade: minorOf(current.template.version) - 1 } : {};
}

/** The joiner, if etcd lists it and its join has not been given up yet. */
export function openJoinOf(observed: Observation): Member | undefined {
  const joiner = joinerOf(observed);
  return observed.hasQuorum && joiner?.etcdMember && joiner.state !== "RollingBack" ? joiner : undefined;
}

/** What has held a joiner up, once its time has run out. */
export const overdueCauseOf = (observed: Observation, joiner: Member): Cause | undefined =>
  timeLeftToJoin(observed, joiner) <= 0
    ? (joiner.clocks.cause ?? (joiner.answer && otherContainerFindingOf(joiner)) ?? stallOf(joiner))
    : undefined;

/** Once this is stored, the joiner is `RollingBack`. */
export function failJoin(
  observed: Observation,
  joiner: Member,
  cause: Cause,
): StateChange & { events: ClusterEvent[] } {
  const message = `${joiner.name} did not join: ${cause.message}.`;
  return {
    change: { failedJoin: failedJoinOf(observed, joiner, cause), ...strayDowngrade(observed, cause) },
    events: [{ reason: "MemberJoinFailed", message, series: cause.reason }],
  };
}

export function noteFailedJoin(observed: Observation): StateChange | undefined {
  const joiner = openJoinOf(observed);
  const cause = joiner && overdueCauseOf(observed, joiner);
  return cause && failJoin(observed, joiner, cause);
}

export function forgetFailedJoin(observed: Observation): StateChange | undefined {
  const { failedJoin } = observed.storedState;
  // A claim that has lost its records joins again, and then voters with a higher `n` say nothing of its rollback.
  if (!failedJoin || !observed.hasQuorum || joinerOf(observed)?.state === "RollingBack") return undefined;
  const failed = ordinalOf(observed.cluster.name, failedJoin.member) ?? 0;
  const hasSucceeded = votersOf(observed).some((voter) => memberOrdinal(voter) >= failed);
  return hasSucceeded || (!joinerOf(observed) && !demandOf(observed))
    ? { change: { failedJoin: undefined } }
    : undefined;
}
