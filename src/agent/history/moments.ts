/** Finds the snapshot and the segments that lead to a point in time, or explains why none do. */
import { posix } from "node:path";
import type { PointInTime } from "../../api/restore.js";
import { PermanentError } from "../errors.js";
import type { Generation } from "./descent.js";
import type { History, Snapshot } from "./histories.js";
import type { Segment } from "./segment-name.js";
import { describe, latestReachable, revisionRuns, restorableWindows, type Replay, type Window } from "./windows.js";

interface Wanted {
  by: "time" | "revision";
  at: number;
  words: string;
}

function buildReplay({ clusterID, segments }: History, snapshot: Snapshot, limit: Replay["limit"]): Replay {
  const needed: Segment[] = [];
  for (const segment of segments) {
    const last = needed.at(-1) ?? { last: snapshot.revision, time: 0 };
    if (last.last >= limit.revision || last.time > (limit.time ?? Infinity)) break;
    if (segment.last > last.last) needed.push(segment);
  }
  return { clusterID, snapshot, segments: needed, limit };
}

/**
 * The error for a history whose newest files cannot be restored. Falling back to an older history would silently
 * restore old data.
 */
export function withoutSnapshot({ clusterID, segments, strays }: History): PermanentError {
  const runs = revisionRuns(segments);
  const files = [
    ...(segments[0] ? [`the segments of revisions ${segments[0].first} to ${runs.at(-1)?.last}`] : []),
    ...strays.slice(-1).map(({ key }) => posix.basename(key)),
  ];
  return new PermanentError(
    `the history ${clusterID} has ${files.join(" and ") || "no file"}, and no whole snapshot. An older history is restored only if clusterID names it`,
  );
}

function replayAll(history: History): Replay {
  const snapshot = history.snapshots.at(-1);
  if (!snapshot) throw withoutSnapshot(history);
  const reach = latestReachable(revisionRuns(history.segments), snapshot);
  const beyond = history.segments.find(({ last }) => last > reach.revision);
  const stray = history.strays.findLast(({ revision, time }) =>
    revision ? revision > reach.revision : time > reach.time,
  );
  const missing = beyond
    ? `revisions ${reach.revision + 1} to ${beyond.first - 1} are missing before the segment ${posix.basename(beyond.key)}`
    : stray && `${posix.basename(stray.key)} is newer, and a file of that backup is missing or has changed`;
  if (!missing) return buildReplay(history, snapshot, { revision: reach.revision });
  throw new PermanentError(
    `the latest of the history ${history.clusterID} cannot be restored: ${missing}. The nearest moment that works is ${describe(reach)}`,
  );
}

function outOfReach(line: Generation[], { by, at, words }: Wanted): PermanentError {
  const own = line[0]?.history.clusterID;
  const edges = line.flatMap(({ history }) =>
    restorableWindows(history).flatMap(({ from, until }) => [from, until].map((edge) => ({ ...edge, history }))),
  );
  const [nearest] = edges.sort((a, b) => Math.abs(a[by] - at) - Math.abs(b[by] - at));
  if (!nearest) return new PermanentError(`it contains no continuous backup of the history ${own}`);
  const ancestors = line.length > 1 ? " and its ancestors" : "";
  return new PermanentError(
    `the snapshots and segments of the history ${own}${ancestors} do not lead to ${words}. The nearest moment that works is ${describe(nearest)}, in the history ${nearest.history.clusterID}`,
  );
}

/**
 * The cluster's own history takes precedence. An ancestor counts only for the time before the line branched off from
 * it.
 */
function windowWith(line: Generation[], wanted: Wanted): Window {
  const { by, at, words } = wanted;
  const found = line.flatMap(({ history, until: left }) => {
    const window = restorableWindows(history).findLast(({ from, until }) => from[by] <= at && at <= until[by]);
    return window && (by === "revision" || at <= left) ? window : [];
  });
  const [first] = found;
  if (!first) throw outOfReach(line, wanted);
  if (found.length === 1 || first.history === line[0]?.history) return first;
  const names = found.map(({ history }) => history.clusterID).join(" and ");
  throw new PermanentError(`${words} is in the histories ${names}, so name one in clusterID`);
}

function requireObserved({ history, unobserved }: Window, { by, at, words }: Wanted): void {
  const span = by === "time" && unobserved.find(({ from, until }) => from.time < at && at < until.time);
  if (span)
    throw new PermanentError(
      `the revision of ${words} is not known, because the shipper did not see the changes of the history ${history.clusterID} as they were made between ${describe(span.from)}, and ${describe(span.until)}. Restore one of those revisions, or any between them`,
    );
}

/**
 * Returns the snapshot to start from and the segments to replay. `latest` always refers to the first history of the
 * line.
 */
export function planReplay(line: Generation[], { time, revision, latest }: PointInTime): Replay {
  if (latest && line[0]) return replayAll(line[0].history);
  const wanted: Wanted = time
    ? { by: "time", at: Date.parse(time), words: time }
    : { by: "revision", at: revision ?? 0, words: `revision ${revision}` };
  const { by, at } = wanted;
  const window = windowWith(line, wanted);
  requireObserved(window, wanted);
  const snapshot = window.snapshots.findLast(({ upTo }) => upTo[by] <= at);
  if (!snapshot) throw outOfReach(line, wanted);
  return buildReplay(window.history, snapshot, { revision: window.until.revision, [by]: at });
}
