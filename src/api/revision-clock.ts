/**
 * A restore moves etcd's revision to the reading of a clock that gains 10,000 a second. A cluster that writes more slowly
 * stays behind that clock, so a later restore ends above it even if nothing is known of that cluster any more.
 */
const CLOCK = { since: Date.parse("2026-01-01T00:00:00Z"), perMs: 10, start: 1e9 };

/** Added to an offset, so that a cluster which outruns the clock needs a new one only now and then. */
const MARGIN = 1e6;

export const clockRevision = (time: number): number =>
  Math.max(0, Math.floor(time - CLOCK.since)) * CLOCK.perMs + CLOCK.start;

/** An offset to the clock that covers a cluster which had that revision at that time. It is `known`, if that is enough. */
export function offsetCovering({ revision, time }: { revision: number; time: number }, known = 0): number {
  const ahead = revision - clockRevision(time);
  return ahead > known ? ahead + MARGIN : known;
}
