/** Decides which snapshots and segments of one history the retention keeps. */
import type { AgentTaskOf } from "../api/agent-task.js";
import { stampIn, type Description } from "../api/backup-task.js";

/** With this many, a history can still be listed within the memory of a Job. */
export const MAX_SEGMENTS = 300_000;

export interface Candidate {
  key: string;
  description: Description;
}

type Task = Pick<AgentTaskOf<"Save">, "time" | "shipperStamps"> & { keep: NonNullable<AgentTaskOf<"Save">["keep"]> };

/** Snapshots that a person asked for, or that precede an upgrade, are never pruned. */
export const isRetained = ({ scheduled, forShipper }: Description): boolean => scheduled || forShipper === true;

/**
 * The first candidate is the newest, and always stays. Scheduled snapshots and the shipper's are counted apart, so the
 * shipper's never displace a scheduled one. They do expire once `count` scheduled ones are newer.
 */
export function applyRetention(
  candidates: Candidate[],
  { keep, time, shipperStamps = [] }: Task,
): { kept: Candidate[]; expired: Candidate[] } {
  const newer = { scheduled: 0, forShipper: 0 };
  const verdicts = { kept: [] as Candidate[], expired: [] as Candidate[] };
  for (const [i, candidate] of candidates.entries()) {
    const { key, description } = candidate;
    const isScheduled = description.scheduled && !shipperStamps.includes(stampIn(key));
    const rank = isScheduled ? newer.scheduled++ : Math.max(newer.scheduled, newer.forShipper++);
    const isYoung = Date.parse(time) - Date.parse(description.time) <= (keep.maxAgeMs ?? Infinity);
    verdicts[i === 0 || (rank < keep.count && isYoung) ? "kept" : "expired"].push(candidate);
  }
  return verdicts;
}

/**
 * The revision up to which segments must go for the rest to fit the limit, or 0. `ends` has each segment's last
 * revision. The segments after the newest snapshot always stay.
 */
export function overflowRevision(ends: number[], newest: Description): number {
  const last =
    ends.length > MAX_SEGMENTS
      ? Float64Array.from(ends)
          .sort()
          .at(-MAX_SEGMENTS - 1)
      : undefined;
  return Math.min(last ?? 0, newest.revision);
}
