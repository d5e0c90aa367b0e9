/**
 * A restore bumps etcd's revision to the value of a clock that advances by 10,000 each second. A cluster that writes
 * more slowly stays behind that clock, so a later restore ends above its revision even if that revision is unknown.
 */
const CLOCK = { since: Date.parse("2026-01-01T00:00:00Z"), perMs: 10, start: 1e9 };

/** Added to each offset, so that a cluster that outruns the clock needs a new offset only occasionally. */
const MARGIN = 1e6;

export const clockRevision = (time: number): number =>
  Math.max(0, Math.floor(time - CLOCK.since)) * CLOCK.perMs + CLOCK.start;

/**
 * Returns an offset that puts the clock at or above `revision` at `time`. It returns `known` if that is large enough.
 */
export function offsetCovering({ revision, time }: { revision: number; time: number }, known = 0): number {
  const ahead = revision - clockRevision(time);
  return ahead > known ? ahead + MARGIN : known;
}
