import type { Memory, Refusal } from "./memory.js";
import { keyOf, type Step } from "./step.js";

export type Outcome =
  | { kind: "Done"; memory?: Partial<Memory> }
  /** What it was planned on had changed, so the step was not taken. */
  | { kind: "Stale" }
  | { kind: "Refused"; by: Refusal["by"]; message: string; isInvalid?: boolean };

/** A step that changes nothing this many times in a row is being undone by somebody, such as a webhook. */
const MAX_REPEATS = 10;

/** Quick at first, as etcd refuses an add for about 5 s after each promotion, then slower. */
const retryDelay = (refusedFor: number): number => Math.min(Math.max(refusedFor / 50, 100), 5000);

function refusalIn(outcome: Outcome, repeats: number): Omit<Refusal, "since" | "retryAt"> | undefined {
  if (outcome.kind === "Refused")
    return { by: outcome.by, message: outcome.message, isInvalid: outcome.isInvalid ?? false };
  const message = "it was sent again and again without effect; something else may be undoing it";
  return repeats < MAX_REPEATS ? undefined : { by: "Kubernetes", message, isInvalid: false };
}

/** What a step that was done leaves behind, where neither Kubernetes nor etcd shows it. */
function traceOf(
  { lastActions, defragmentedAt, defragmentFailures }: Memory,
  step: Step,
  now: number,
): Partial<Memory> {
  if (step.kind === "MoveLeader") return { lastActions: { ...lastActions, [step.member.name]: "switchover" } };
  if (step.kind === "UpdatePeerURL") return { lastActions: { ...lastActions, [step.member.name]: "updatePeerURL" } };
  if (step.kind === "Defragment")
    return {
      defragmentedAt: { ...defragmentedAt, [step.member.name]: now },
      defragmentFailures: { ...defragmentFailures, [step.member.name]: undefined },
    };
  const isRefresh = step.kind === "Restart" && step.revision === step.member.revision;
  return isRefresh ? { refreshed: { member: step.member.name, podUID: step.member.pod?.uid } } : {};
}

/** A refusal is forgotten while its step is not due, as when the member has crashed. This record outlasts that. */
function traceOfFailure({ defragmentFailures }: Memory, step: Step, message: string, now: number): Partial<Memory> {
  if (step.kind !== "Defragment") return {};
  const { name, claim } = step.member;
  const failure = {
    count: (defragmentFailures[name]?.count ?? 0) + 1,
    at: now,
    message,
    capacity: claim?.capacity ?? 0,
  };
  return { defragmentFailures: { ...defragmentFailures, [name]: failure } };
}

export function remember(memory: Memory, step: Step, outcome: Outcome, now: number): Memory {
  const key = keyOf(step);
  const repeats = memory.tries[key] ?? 0;
  const tries = { ...memory.tries, [key]: repeats + 1 };
  const { [key]: earlier, ...refusals } = memory.refusals;
  const refusal = refusalIn(outcome, earlier && outcome.kind === "Done" ? 0 : repeats);
  if (refusal) {
    const since = earlier?.since ?? now;
    return {
      ...memory,
      tries,
      refusals: { ...refusals, [key]: { ...refusal, since, retryAt: now + retryDelay(now - since) } },
      ...traceOfFailure(memory, step, refusal.message, now),
    };
  }
  if (outcome.kind !== "Done") return { ...memory, tries, refusals };
  return {
    ...memory,
    tries,
    refusals,
    ...traceOf(memory, step, now),
    ...outcome.memory,
  };
}

/** Forgets the refusals and the tries of steps that are not wanted any more. */
export function forgetAllBut(memory: Memory, wanted: Step[]): Memory {
  const keys = wanted.map(keyOf);
  const ofWanted = <T>(values: Record<string, T>): Record<string, T> =>
    Object.fromEntries(Object.entries(values).filter(([key]) => keys.includes(key)));
  return { ...memory, refusals: ofWanted(memory.refusals), tries: ofWanted(memory.tries) };
}
