/** Decides which snapshots and segments of one history to keep. */
import type { AgentTaskOf } from "../api/agent-task.js";
import { stampFromKey, type Description } from "../api/backup-task.js";

/** A history with this many segments can still be listed within a Job's memory limit. */
export const MAX_SEGMENTS = 300_000;

export interface Candidate {
  key: string;
  description: Description;
}

type Task = Pick<AgentTaskOf<"Save">, "time" | "shipperStamps"> & { keep: NonNullable<AgentTaskOf<"Save">["keep"]> };

/** Whether retention applies. Manual snapshots, and those taken before an upgrade, are never pruned. */
export const isUnderRetention = ({ scheduled, forShipper }: Description): boolean => scheduled || forShipper === true;

/**
 * The first candidate is the newest, and is always kept. Scheduled snapshots and the shipper's are counted separately,
 * so the shipper's never displace a scheduled one. The shipper's do expire once `count` scheduled ones are newer.
 */
export function applyRetention(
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
export function overflowRevision(ends: number[], newest: Description): number {
  const last =
    ends.length > MAX_SEGMENTS
      ? Float64Array.from(ends)
          .sort()
          .at(-MAX_SEGMENTS - 1)
      : undefined;
  return Math.min(last ?? 0, newest.revision);
}
