/** Which moments the files of a continuous backup can restore. */
import { z } from "zod";
import { Snapshot, type History, type Moment } from "./histories.js";
import { Segment } from "./segment-name.js";

export const Replay = z.object({
  clusterID: z.string(),
  snapshot: Snapshot,
  segments: z.array(Segment),
  /** No change after either of these is replayed. */
  limit: z.object({ revision: z.number(), time: z.number().optional() }),
});
export type Replay = z.infer<typeof Replay>;

export type Base = Snapshot & { upTo: Moment };

export interface Span {
  from: Moment;
  until: Moment;
}

/** Every revision from `from` to `until` can be restored, and every time that is not inside an unobserved span. */
export interface Window extends Span {
  history: History;
  snapshots: Base[];
  /** The revisions between the ends of such a span are all there, but nobody saw when each was made. */
  unobserved: Span[];
}

type Run = Pick<Segment, "first" | "last" | "time">;

/** The stretches of revisions that the segments hold without a hole. */
export function runsOf(segments: Segment[]): Run[] {
  const runs: Run[] = [];
  for (const { first, last, time } of segments) {
    const run = runs.at(-1);
    if (!run || first > run.last + 1) runs.push({ first, last, time });
    else if (last > run.last) Object.assign(run, { last, time });
  }
  return runs;
}

/** How far the changes lead on from a snapshot. */
export function reachOf(runs: Run[], { revision, time, upTo }: Snapshot): Moment {
  const run = runs.find(({ first, last }) => first <= revision + 1 && revision < last);
  return { revision: run?.last ?? revision, time: Math.max(run?.time ?? 0, upTo?.time ?? time) };
}

/** The spans of the segments that were seen late, joined where they touch. */
function unobservedIn(segments: Segment[], window: Span): Span[] {
  const late = segments.flatMap(({ first, last, time, since }) =>
    since !== undefined && last > window.from.revision && first <= window.until.revision && time > window.from.time
      ? { from: { revision: first - 1, time: since }, until: { revision: last, time } }
      : [],
  );
  const spans: Span[] = [];
  for (const span of late.sort((a, b) => a.from.time - b.from.time)) {
    const open = spans.at(-1);
    if (!open || span.from.time > open.until.time) spans.push(span);
    else if (span.until.time >= open.until.time) open.until = span.until;
  }
  return spans;
}

/** The oldest comes first. */
export function windowsOf(history: History): Window[] {
  const runs = runsOf(history.segments);
  const windows = new Map<number, Omit<Window, "unobserved">>();
  for (const snapshot of history.snapshots) {
    const { upTo } = snapshot;
    const until = reachOf(runs, snapshot);
    if (!upTo || until.revision < upTo.revision) continue;
    const window = windows.get(until.revision) ?? { history, snapshots: [], from: upTo, until };
    window.snapshots.push({ ...snapshot, upTo });
    window.until = { ...until, time: Math.max(until.time, window.until.time) };
    windows.set(until.revision, window);
  }
  return [...windows.values()].map((window) => ({ ...window, unobserved: unobservedIn(history.segments, window) }));
}

export const describe = ({ revision, time }: Moment): string =>
  `revision ${revision}, of ${new Date(time).toISOString()}`;
