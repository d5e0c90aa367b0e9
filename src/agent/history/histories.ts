/** Reads what continuous backups have put into a store. */
import { posix } from "node:path";
import type { HistoryLine, HistoryQuery } from "../../api/history.js";
import { describedAmong } from "../catalog.js";
import { errorAt } from "../errors.js";
import { list, type Store } from "../stores/store.js";
import { decodeSegment, readSegment, segmentsAmong, type Shipped } from "./segment.js";
import type { History, Snapshot } from "./windows.js";

/** One for each cluster ID below a folder. */
export async function readHistories(store: Store, folder: string): Promise<History[]> {
  const items = await list(store, folder);
  const histories = new Map<string, History>();
  const historyIn = (own: string): History =>
    histories.get(own) ?? histories.set(own, { clusterID: posix.basename(own), snapshots: [], segments: [] }).get(own)!;
  for (const { key, description } of (await describedAmong(store, items)).reverse()) {
    const { revision, time, upTo } = description;
    const snapshot: Snapshot = {
      key,
      revision,
      time: Date.parse(time),
      upTo: upTo && { ...upTo, time: Date.parse(upTo.time) },
    };
    historyIn(posix.dirname(key)).snapshots.push(snapshot);
  }
  for (const segment of segmentsAmong(items))
    historyIn(posix.dirname(posix.dirname(segment.key))).segments.push(segment);
  return [...histories.values()];
}

function linesOf({ revision, time, changes }: Shipped, prefix: Buffer): HistoryLine[] {
  return changes
    .filter(({ key }) => key.subarray(0, prefix.length).equals(prefix))
    .map(({ key, value }) => ({
      revision,
      time: new Date(time).toISOString(),
      type: value ? "PUT" : "DELETE",
      key: String(key),
    }));
}

/** The changes to the keys under a prefix, the oldest first, without their values. */
export async function* changesUnder(store: Store, folder: string, query: HistoryQuery): AsyncGenerator<HistoryLine> {
  const prefix = Buffer.from(query.prefix);
  const since = Date.now() - query.sinceMs;
  let seen = 0;
  for (const segment of segmentsAmong(await list(store, folder))) {
    if (segment.time < since || segment.last <= seen) continue;
    try {
      const content = await readSegment(store, segment, { identity: query.identity });
      for (const shipped of decodeSegment(content, segment, posix.basename(folder)))
        yield* shipped.revision > seen && shipped.time >= since ? linesOf(shipped, prefix) : [];
    } catch (error) {
      throw errorAt(segment.key, error);
    }
    seen = segment.last;
  }
}
