/** When a join has failed, and when the next may begin. */
import type { FailedJoin } from "../api/ledger.js";
import type { Cause } from "../model/diagnosis.js";
import { digest } from "../model/digest.js";
import type { Member } from "../model/member.js";
import type { Observation } from "../model/observation.js";

/** The cap is low because nothing tells us that a network has healed. */
const BACK_OFF_MS = [2000, 4000, 8000];

/** The time that a join has left without progress. Infinite where a new attempt cannot help. */
export function timeLeftToJoin({ cluster, good, target }: Observation, joiner: Member): number {
  const { cause, stalledFor } = joiner.clocks;
  const isTiedToNode = /volume node affinity|PersistentVolume's node affinity/.test(cause?.words ?? "");
  // A Pod that waits for room is what makes an autoscaler add a node.
  const waitsForRoom = !joiner.pod?.node && !isTiedToNode && joiner.clocks.stage < 3;
  if (waitsForRoom && joiner.revision?.name === target?.name) return Infinity;
  const { repair, rollout } = cluster.spec;
  const limit = joiner.revision?.name === good?.name ? Infinity : rollout.progressDeadlineSeconds;
  return Math.min(repair.joinTimeoutSeconds, limit) * 1000 - stalledFor;
}

/** What holds a joiner up, when nobody has said. */
export function stallOf({ answer, probe, pod, clocks }: Member): Cause {
  const applied = `it has applied ${answer?.appliedIndex} of the leader's ${clocks.leaderIndex ?? "many"} entries`;
  if (answer) return { reason: "CatchUpStalled", words: `${applied}, and gets no closer` };
  const silence = probe && probe.kind !== "Answer" ? `it does not answer the operator (${probe.words})` : undefined;
  return { reason: "CatchUpStalled", words: silence ?? (pod ? "its container has not started" : "it has no Pod") };
}

export const inputsOf = ({ cluster, pullSecrets }: Observation): string =>
  digest([cluster.generation, pullSecrets ?? ""]);

export function failedJoinOf(cluster: Observation, joiner: Member, { reason, words }: Cause): FailedJoin {
  const attempts = (cluster.ledger.failedJoin?.attempts ?? 0) + 1;
  return {
    member: joiner.name,
    revision: joiner.revision?.name ?? "",
    attempts,
    reason,
    words,
    at: cluster.now,
    inputs: inputsOf(cluster),
  };
}

/** The last failure, as long as nothing has changed that could cure it. */
export function standingFailure(cluster: Observation): FailedJoin | undefined {
  const { failedJoin } = cluster.ledger;
  return failedJoin?.inputs === inputsOf(cluster) ? failedJoin : undefined;
}

export function retryTimeOf({ at, attempts }: FailedJoin): number {
  return at + (BACK_OFF_MS[Math.min(attempts, BACK_OFF_MS.length) - 1] ?? 0);
}
