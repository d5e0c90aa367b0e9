/** Which moments the files of a continuous backup can restore, and how. */
import { z } from "zod";
import type { PointInTime } from "../../api/restore.js";
import { LastingError } from "../errors.js";
import { Segment } from "./segment.js";

const Moment = z.object({ revision: z.number(), time: z.number() });
export type Moment = z.infer<typeof Moment>;

/** It holds every change up to `revision`, and none after `upTo`, if that is known. */
const Snapshot = z.object({ key: z.string(), revision: z.number(), time: z.number(), upTo: Moment.optional() });
export type Snapshot = z.infer<typeof Snapshot>;
type Bounded = Snapshot & { upTo: Moment };

/** The files of one cluster ID, each kind the oldest first. A restore makes a new ID, so no history spans one. */
export interface History {
  clusterID: string;
  snapshots: Snapshot[];
  segments: Segment[];
}

/** Every moment from `from` to `until` can be restored. */
export interface Window {
  history: History;
  snapshots: Bounded[];
  from: Moment;
  until: Moment;
}

export const Replay = z.object({
  clusterID: z.string(),
  snapshot: Snapshot,
  segments: z.array(Segment),
  /** No change after either of these is replayed. */
  limit: z.object({ revision: z.number(), time: z.number().optional() }),
});
export type Replay = z.infer<typeof Replay>;

/** The stretches of revisions that the segments hold without a hole. */
export function runsOf(segments: Segment[]): Omit<Segment, "key">[] {
  const runs: Omit<Segment, "key">[] = [];
  for (const { first, last, time } of segments) {
    const run = runs.at(-1);
    if (!run || first > run.last + 1) runs.push({ first, last, time });
    else if (last > run.last) Object.assign(run, { last, time });
  }
  return runs;
}

/** How far the changes lead on from a snapshot. */
function reachOf(runs: Omit<Segment, "key">[], { revision, time, upTo }: Snapshot): Moment {
  const run = runs.find(({ first, last }) => first <= revision + 1 && revision < last);
  return { revision: run?.last ?? revision, time: Math.max(run?.time ?? 0, upTo?.time ?? time) };
}

/** The oldest comes first. */
export function windowsOf(history: History): Window[] {
  const runs = runsOf(history.segments);
  const windows = new Map<number, Window>();
  for (const snapshot of history.snapshots) {
    const { upTo } = snapshot;
    const until = reachOf(runs, snapshot);
    if (!upTo || until.revision < upTo.revision) continue;
    const window = windows.get(until.revision) ?? { history, snapshots: [], from: upTo, until };
    window.snapshots.push({ ...snapshot, upTo });
    window.until = { ...until, time: Math.max(until.time, window.until.time) };
    windows.set(until.revision, window);
  }
  return [...windows.values()];
}

export const describe = ({ revision, time }: Moment): string =>
  `revision ${revision}, of ${new Date(time).toISOString()}`;

function replayOf({ clusterID, segments }: History, snapshot: Snapshot, limit: Replay["limit"]): Replay {
  const needed: Segment[] = [];
  for (const segment of segments) {
    const last = needed.at(-1) ?? { last: snapshot.revision, time: 0 };
    if (last.last >= limit.revision || last.time > (limit.time ?? Infinity)) break;
    if (segment.last > last.last) needed.push(segment);
  }
  return { clusterID, snapshot, segments: needed, limit };
}

function replayAll(histories: History[]): Replay {
  const newest = histories.flatMap((history) => history.snapshots.map((snapshot) => ({ history, snapshot })));
  const { history, snapshot } = newest.sort((a, b) => b.snapshot.time - a.snapshot.time)[0] ?? {};
  if (!history || !snapshot) throw new LastingError("it holds no snapshot that quorate has made");
  const reach = reachOf(runsOf(history.segments), snapshot);
  const beyond = history.segments.find(({ last }) => last > reach.revision);
  if (!beyond) return replayOf(history, snapshot, { revision: reach.revision });
  throw new LastingError(
    `revisions ${reach.revision + 1} to ${beyond.first - 1} are missing, so the latest cannot be restored. The nearest moment that works is ${describe(reach)}`,
  );
}

/** The snapshot to start from, and the segments to replay. It throws if they cannot lead to that moment. */
export function planReplay(histories: History[], point: PointInTime): Replay {
  if (point.latest) return replayAll(histories);
  const by = point.time ? "time" : "revision";
  const wanted = point.time ? Date.parse(point.time) : (point.revision ?? 0);
  const windows = histories.flatMap(windowsOf).sort((a, b) => a.from.time - b.from.time);
  const window = windows.findLast(({ from, until }) => from[by] <= wanted && wanted <= until[by]);
  const snapshot = window?.snapshots.findLast(({ upTo }) => upTo[by] <= wanted);
  if (window && snapshot) return replayOf(window.history, snapshot, { revision: window.until.revision, [by]: wanted });
  const edges = windows.flatMap(({ from, until }) => [from, until]);
  const [nearest] = edges.sort((a, b) => Math.abs(a[by] - wanted) - Math.abs(b[by] - wanted));
  if (!nearest) throw new LastingError("it holds no continuous backup");
  throw new LastingError(
    `its snapshots and segments do not lead to ${point.time ?? `revision ${wanted}`}. The nearest moment that works is ${describe(nearest)}`,
  );
}
