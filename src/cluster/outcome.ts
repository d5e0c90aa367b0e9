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
const retryDelay = (refusedFor: number): number => Math.min(Math.max(refusedFor / 25, 200), 5000);

function refusalIn(outcome: Outcome, repeats: number): Omit<Refusal, "since" | "retryAt"> | undefined {
  if (outcome.kind === "Refused")
    return { by: outcome.by, message: outcome.message, isInvalid: outcome.isInvalid ?? false };
  const message = "it was sent again and again without effect; something else may be undoing it";
  return repeats < MAX_REPEATS ? undefined : { by: "Kubernetes", message, isInvalid: false };
}

/** What a step that was done leaves behind, where neither Kubernetes nor etcd shows it. */
function traceOf({ lastActions, defragmentedAt }: Memory, step: Step, now: number): Partial<Memory> {
  if (step.kind === "MoveLeader") return { lastActions: { ...lastActions, [step.member.name]: "switchover" } };
  if (step.kind === "UpdatePeerURL") return { lastActions: { ...lastActions, [step.member.name]: "updatePeerURL" } };
  if (step.kind === "Defragment") return { defragmentedAt: { ...defragmentedAt, [step.member.name]: now } };
  const isRefresh = step.kind === "Restart" && step.revision === step.member.revision;
  return isRefresh ? { refreshed: { member: step.member.name, podUID: step.member.pod?.uid } } : {};
}

export function remember(memory: Memory, step: Step, outcome: Outcome, now: number): Memory {
  const key = keyOf(step);
  const lastStep = { key, repeats: memory.lastStep?.key === key ? memory.lastStep.repeats + 1 : 0 };
  const { [key]: earlier, ...refusals } = memory.refusals;
  const refusal = refusalIn(outcome, earlier && outcome.kind === "Done" ? 0 : lastStep.repeats);
  if (refusal) {
    const since = earlier?.since ?? now;
    return {
      ...memory,
      lastStep,
      refusals: { ...refusals, [key]: { ...refusal, since, retryAt: now + retryDelay(now - since) } },
    };
  }
  if (outcome.kind !== "Done") return { ...memory, lastStep, refusals };
  return {
    ...memory,
    lastStep,
    refusals,
    ...traceOf(memory, step, now),
    ...outcome.memory,
  };
}

/** Forgets the refusals of steps that are not wanted any more. */
export function keepRefusalsOf(memory: Memory, wanted: Step[]): Memory {
  const keys = wanted.map(keyOf);
  const refusals = Object.fromEntries(Object.entries(memory.refusals).filter(([key]) => keys.includes(key)));
  return { ...memory, refusals, lastStep: keys.includes(memory.lastStep?.key ?? "") ? memory.lastStep : undefined };
}
