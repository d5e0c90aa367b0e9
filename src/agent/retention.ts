/** Decides which snapshots and segments of one history to keep. */
import type { AgentTaskOf } from "../api/agent-task.js";
import { stampFromKey, type Description } from "../api/backup-task.js";
import { MAX_REPLAY_MS } from "./history/replay-time.js";

/** A history with this many segments can still be listed within a Job's memory limit. */
export const MAX_SEGMENTS = 300_000;

export interface Candidate {
  key: string;
  description: Description;
}

type Task = Pick<AgentTaskOf<"Save">, "time" | "shipperStamps"> & { keep: NonNullable<AgentTaskOf<"Save">["keep"]> };

/** The last revision of each segment, and at the same index the milliseconds that its replay takes. */
export interface SegmentMeasures {
  ends: number[];
  replayMs: number[];
}

/**
 * Says what decides how long a snapshot stays. One that only shortens a replay stays while it is inside the window.
 * Manual snapshots, and those taken before an upgrade, are never pruned.
 */
export function keptBy({ scheduled, forShipper, forReplay }: Description): "Retention" | "Window" | "User" {
  if (forReplay) return "Window";
  return scheduled || forShipper ? "Retention" : "User";
}

/**
 * The first candidate is the newest, and is always kept. Scheduled snapshots and the shipper's are counted separately,
 * so the shipper's never displace a scheduled one. The shipper's do expire once `count` scheduled ones are newer.
 */
function applyRetention(
  candidates: Candidate[],
  { keep, time, shipperStamps = [] }: Task,
): { kept: Candidate[]; expired: Candidate[] } {
  const newer = { scheduled: 0, forShipper: 0 };
  const verdicts = { kept: [] as Candidate[], expired: [] as Candidate[] };
  for (const [i, candidate] of candidates.entries()) {
    const { key, description } = candidate;
    const isScheduled = description.scheduled && !shipperStamps.includes(stampFromKey(key));
    const rank = isScheduled ? newer.scheduled++ : Math.max(newer.scheduled, newer.forShipper++);
    const isYoung = Date.parse(time) - Date.parse(description.time) <= (keep.maxAgeMs ?? Infinity);
    verdicts[i === 0 || (rank < keep.count && isYoung) ? "kept" : "expired"].push(candidate);
  }
  return verdicts;
}

/**
 * Returns the revision up to which segments must be deleted for the rest to fit the limit, or 0. `ends` has the last
 * revision of each segment. Segments after the newest snapshot are always kept.
 */
function overflowRevision(ends: number[], newest: Description): number {
  const last =
    ends.length > MAX_SEGMENTS
      ? Float64Array.from(ends)
          .sort()
          .at(-MAX_SEGMENTS - 1)
      : undefined;
  return Math.min(last ?? 0, newest.revision);
}

/** `inWindow` is oldest first. Returns those of `expired` that a replay needs, to stay within its limit. */
function neededForReplay(inWindow: Candidate[], expired: Set<Candidate>, segments: SegmentMeasures): Candidate[] {
  const replayMs = (after: number, upTo: number): number =>
    segments.ends.reduce((sum, last, i) => sum + (after < last && last <= upTo ? (segments.replayMs[i] ?? 0) : 0), 0);
  const needed: Candidate[] = [];
  let base = 0;
  for (const [i, candidate] of inWindow.entries()) {
    const next = inWindow[i + 1]?.description.revision ?? Infinity;
    if (expired.has(candidate) && replayMs(base, next) <= MAX_REPLAY_MS) continue;
    if (expired.has(candidate)) needed.push(candidate);
    base = candidate.description.revision;
  }
  return needed;
}

export interface PruningPlan {
  snapshots: Candidate[];
  /** The segments that end at or before this revision are deleted. */
  segmentsUpTo: number;
  oldestKept: Candidate;
  /** Whether the window is shorter than retention asks for, because it has too many segments. */
  hasOverflowed: boolean;
}

/**
 * Chooses the files to delete, after `own` was saved. `earlier` is newest first, and has no snapshot that a user keeps.
 * Only the snapshots under retention decide where the window starts.
 */
export function planPruning(own: Candidate, earlier: Candidate[], segments: SegmentMeasures, task: Task): PruningPlan {
  const all = [own, ...earlier];
  const counted = all.filter(({ description }) => keptBy(description) === "Retention");
  const { kept, expired } = applyRetention(counted, task);
  const oldestKept = kept.at(-1) ?? own;
  // Until retention has expired a snapshot, older segments may still be needed to replay from a manual snapshot.
  const unneeded = expired.length > 0 ? Math.min(...kept.map(({ description }) => description.revision)) : 0;
  const overflow = overflowRevision(segments.ends, own.description);
  const inWindow = all
    .slice(0, expired.length > 0 ? all.indexOf(oldestKept) + 1 : undefined)
    .filter(({ description }) => description.revision >= overflow)
    .reverse();
  const staying = new Set([
    ...kept,
    ...inWindow.filter(({ description }) => keptBy(description) === "Window"),
    ...neededForReplay(inWindow, new Set(expired), segments),
  ]);
  return {
    snapshots: earlier.filter((candidate) => !staying.has(candidate)),
    segmentsUpTo: Math.max(unneeded, overflow),
    oldestKept,
    hasOverflowed: overflow > unneeded,
  };
}
