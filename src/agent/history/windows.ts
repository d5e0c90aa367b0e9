/** Computes which points in time the files of a continuous backup can restore. */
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
  /** All revisions in such a span are present, but the times at which they were written are unknown. */
  unobserved: Span[];
}

type Run = Pick<Segment, "first" | "last" | "time">;

/** Returns the ranges of consecutive revisions in the segments. */
export function revisionRuns(segments: Segment[]): Run[] {
  const runs: Run[] = [];
  for (const { first, last, time } of segments) {
    const run = runs.at(-1);
    if (!run || first > run.last + 1) runs.push({ first, last, time });
    else if (last > run.last) Object.assign(run, { last, time });
  }
  return runs;
}

/** Returns the latest point that can be reached by replaying changes onto a snapshot. */
export function latestReachable(runs: Run[], { revision, time, upTo }: Snapshot): Moment {
  const run = runs.find(({ first, last }) => first <= revision + 1 && revision < last);
  return { revision: run?.last ?? revision, time: Math.max(run?.time ?? 0, upTo?.time ?? time) };
}

/** Returns the spans of the segments that were seen late, with adjacent spans merged. */
function unobservedSpans(segments: Segment[], window: Span): Span[] {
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

/** Returns the windows, oldest first. */
export function restorableWindows(history: History): Window[] {
  const runs = revisionRuns(history.segments);
  const windows = new Map<number, Omit<Window, "unobserved">>();
  for (const snapshot of history.snapshots) {
    const { upTo } = snapshot;
    const until = latestReachable(runs, snapshot);
    if (!upTo || until.revision < upTo.revision) continue;
    const window = windows.get(until.revision) ?? { history, snapshots: [], from: upTo, until };
    window.snapshots.push({ ...snapshot, upTo });
    window.until = { ...until, time: Math.max(until.time, window.until.time) };
    windows.set(until.revision, window);
  }
  return [...windows.values()].map((window) => ({ ...window, unobserved: unobservedSpans(history.segments, window) }));
}

export const describe = ({ revision, time }: Moment): string =>
  `revision ${revision}, of ${new Date(time).toISOString()}`;
