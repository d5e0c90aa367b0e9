/** When a step that was refused, or whose write was undone, is tried again. */
import { digest } from "../api/digest.js";
import type { Observation } from "../cluster/observation.js";
import type { Member } from "../member/facts/member.js";
import type { Memory, Refusal } from "./memory.js";
import { namedStepKey, stepKey, type Step } from "./step.js";

/** A step that is still due after it has succeeded this many times is being undone, as by a mutating webhook. */
const MAX_REPEATS = 10;
const UNDONE_DELAY_MS = { first: 1000, longest: 60_000 };
/** Another controller takes a moment to undo a write, so repeats are remembered this long after the last one. */
const REPEATS_KEPT_MS = 10_000;
const RETRY_MS = { least: 100, most: 5000, mostAfterSlowCall: 10_000 };

/**
 * Retries are quick at first, because etcd refuses an add for about 5 s after each promotion. A slow call is followed
 * by a pause of the same length, so that other work gets its locks in between.
 */
export const retryDelay = (refusedFor: number, callMs: number): number =>
  Math.max(RETRY_MS.least, Math.min(refusedFor / 50, RETRY_MS.most), Math.min(callMs, RETRY_MS.mostAfterSlowCall));

/** It is the same only for the very same write. A write with other content has not been undone yet, and need not wait. */
export function fingerprint({ cluster }: Observation, step: Step): string {
  const podUID = "member" in step ? step.member?.pod?.uid : undefined;
  const content = { ...step, member: podUID, to: undefined, events: undefined };
  return `${stepKey(step)}#${digest([cluster.generation, content])}`;
}

function undone(observed: Observation, step: Step): Refusal | undefined {
  const { repeats } = observed.memory;
  const isSuspect = Object.values(repeats).some(({ key, count }) => count >= MAX_REPEATS && key === stepKey(step));
  const { count = 0, since = 0, lastAt = 0 } = (isSuspect && repeats[fingerprint(observed, step)]) || {};
  if (count < MAX_REPEATS) return undefined;
  const delay = Math.min(UNDONE_DELAY_MS.first * 2 ** (count - MAX_REPEATS), UNDONE_DELAY_MS.longest);
  const message = "the write succeeds, but does not last";
  return { by: "Kubernetes", message, isInvalid: false, isUndone: true, since, retryAt: lastAt + delay };
}

export const findRefusal = (observed: Observation, step: Step): Refusal | undefined =>
  observed.memory.refusals[stepKey(step)] ?? undone(observed, step);

/** What Kubernetes says, while it refuses to create the member's Pod. */
export function podRefusal({ memory }: Observation, member: Member): Refusal | undefined {
  const refusal = member.pod ? undefined : memory.refusals[namedStepKey("StartPod", member.name)];
  return refusal?.by === "Kubernetes" ? refusal : undefined;
}

/** The memory without the refusals and repeats of steps that are no longer due. */
export function forgetAllBut(observed: Observation, due: Step[]): Memory {
  const { memory, now } = observed;
  const keys = due.map(stepKey);
  const refusals = Object.entries(memory.refusals).filter(([key]) => keys.includes(key));
  const repeats = Object.entries(memory.repeats).filter(([write, { key, lastAt }]) =>
    keys.includes(key)
      ? due.some((step) => stepKey(step) === key && fingerprint(observed, step) === write)
      : now - lastAt < REPEATS_KEPT_MS,
  );
  return { ...memory, refusals: Object.fromEntries(refusals), repeats: Object.fromEntries(repeats) };
}
