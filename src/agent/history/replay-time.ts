/** Estimates how long a replay takes. It needs only the segments' names, so it needs no identity and no stored state. */
import type { Segment } from "./segment-name.js";

/** No point in the window should be a longer replay away from its snapshot. */
export const MAX_REPLAY_MS = 60_000;
/** About how long it takes from a segment until the snapshot that it calls for has begun. */
const LEAD_MS = 30_000;
/** The milliseconds that each of these adds to a replay: the CPU time of the agent and of etcd together. */
const COST_MS = { segment: 3, revision: 0.008, key: 0.012, lease: 0.15, byte: 16e-6 };

export function replayMs({ first, last, keys, leases = 0, bytes = 0 }: Segment): number {
  const revisions = last - first + 1;
  return (
    COST_MS.segment +
    COST_MS.revision * revisions +
    COST_MS.key * (keys ?? revisions) +
    COST_MS.lease * leases +
    COST_MS.byte * bytes
  );
}

/**
 * Whether a new snapshot is due, so that the replay from the one at revision `base` stays within the limit. The writes
 * are assumed to go on at their latest rate until the snapshot begins.
 */
export function isReplayTooLong(segments: Segment[], base: number, now: number): boolean {
  let reached = base;
  let ms = 0;
  for (const segment of segments) {
    const { first, last, time } = segment;
    if (last <= reached) continue;
    // The segments of two shippers overlap.
    const share = Math.min((last - reached) / (last - first + 1), 1);
    ms += replayMs(segment) * share * (time > now - LEAD_MS ? 2 : 1);
    reached = last;
  }
  return ms > MAX_REPLAY_MS;
}
