import type { LastAction } from "../api/status.js";
import type { Clocks } from "./clocks.js";
import type { Entry } from "./facts.js";
import type { Hearing } from "./hearing.js";
import { keyOf, type Step } from "./step.js";

export interface Refusal {
  by: "Kubernetes" | "etcd";
  words: string;
  /** The API server found the object itself invalid, so only another spec can help. */
  isInvalid: boolean;
  since: number;
  retryAt: number;
}

export interface HashCheck {
  member: string;
  at: number;
  /** Undefined if the hashes are equal. */
  difference?: string;
}

/** What a pass hands to the next. All of it may be lost at any time. */
export interface Memory {
  /** The last pass, unless the cluster was paused, stopped or held by a conflict. */
  lastPass?: { at: number; hadQuorum: boolean };
  entries: Entry[];
  hearing?: Hearing;
  clocks: Record<string, Clocks>;
  /** By the key of the step. */
  refusals: Record<string, Refusal>;
  lastStep?: { key: string; repeats: number };
  hashCheck?: HashCheck;
  /** The member that was last restarted on its own revision, until it is back. */
  refreshed?: { member: string; podUID?: string };
  compacted?: { revision: number; at: number };
  defragmentedAt: Record<string, number>;
  /** Deeds that leave no trace of who did them. */
  deeds: Record<string, LastAction["name"]>;
}

export const NO_MEMORY: Memory = { entries: [], clocks: {}, refusals: {}, defragmentedAt: {}, deeds: {} };

export type Outcome =
  | { kind: "Done"; hashCheck?: HashCheck }
  /** The world had moved on, so the step was not taken. */
  | { kind: "Stale" }
  | { kind: "Refused"; by: Refusal["by"]; words: string; isInvalid?: boolean };

/** A step that changes nothing this many times in a row is being undone by somebody, such as a webhook. */
const MAX_REPEATS = 10;

/** Quick at first, as etcd refuses an add for about 5 s after each promotion, then slower. */
const retryDelay = (refusedFor: number): number => Math.min(Math.max(refusedFor / 25, 200), 5000);

function refusalOf(outcome: Outcome, repeats: number): Omit<Refusal, "since" | "retryAt"> | undefined {
  if (outcome.kind === "Refused")
    return { by: outcome.by, words: outcome.words, isInvalid: outcome.isInvalid ?? false };
  const words = "it was sent again and again without effect; something else may be undoing it";
  return repeats < MAX_REPEATS ? undefined : { by: "Kubernetes", words, isInvalid: false };
}

/** What a step that was done leaves behind, where the world does not show it. */
function traceOf({ deeds, defragmentedAt }: Memory, step: Step, now: number): Partial<Memory> {
  if (step.kind === "MoveLeader") return { deeds: { ...deeds, [step.member.name]: "switchover" } };
  if (step.kind === "UpdatePeerURL") return { deeds: { ...deeds, [step.member.name]: "updatePeerURL" } };
  if (step.kind === "Compact") return { compacted: { revision: step.revision, at: now } };
  if (step.kind === "Defragment") return { defragmentedAt: { ...defragmentedAt, [step.member.name]: now } };
  const isRefresh = step.kind === "Restart" && step.revision === step.member.revision;
  return isRefresh ? { refreshed: { member: step.member.name, podUID: step.member.pod?.uid } } : {};
}

export function remember(memory: Memory, step: Step, outcome: Outcome, now: number): Memory {
  const key = keyOf(step);
  const lastStep = { key, repeats: memory.lastStep?.key === key ? memory.lastStep.repeats + 1 : 0 };
  const { [key]: earlier, ...refusals } = memory.refusals;
  const refusal = refusalOf(outcome, earlier && outcome.kind === "Done" ? 0 : lastStep.repeats);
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
    hashCheck: outcome.hashCheck ?? memory.hashCheck,
  };
}

/** Forgets the refusals of steps that are not wanted any more. */
export function keepRefusalsOf(memory: Memory, wanted: Step[]): Memory {
  const keys = wanted.map(keyOf);
  const refusals = Object.fromEntries(Object.entries(memory.refusals).filter(([key]) => keys.includes(key)));
  return { ...memory, refusals, lastStep: keys.includes(memory.lastStep?.key ?? "") ? memory.lastStep : undefined };
}
