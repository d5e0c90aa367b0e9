/** Groups the files of a folder by cluster ID. A restore creates a new ID, so no history spans a restore. */
import { posix } from "node:path";
import { z } from "zod";
import type { Description } from "../../api/backup-task.js";
import type { Descent } from "../../api/lineage.js";
import {
  descriptionKey,
  descriptionsAmong,
  isOurName,
  snapshotsAmong,
  fileTime,
  type DescriptionCache,
} from "../catalog.js";
import { keptBy } from "../retention.js";
import { list, type Item, type Store } from "../stores/store.js";
import { segmentsAmong, type Segment } from "./segment-name.js";

export const Moment = z.object({ revision: z.number(), time: z.number() });
export type Moment = z.infer<typeof Moment>;

/** A snapshot contains every change up to `revision`, and none after `upTo` if that is known. */
export const Snapshot = Moment.extend({
  key: z.string(),
  size: z.number(),
  upTo: Moment.optional(),
  version: z.string(),
  recipients: z.array(z.string()).optional(),
  hasAuth: z.boolean().optional(),
  /** What decides how long the snapshot stays. */
  keptBy: z.enum(["Retention", "Window", "User"]).optional(),
});
export type Snapshot = z.infer<typeof Snapshot>;

/** A snapshot without its description, or a description without its snapshot. */
export interface Stray {
  key: string;
  time: number;
  revision?: number;
}

/** The files of one cluster ID. Each list is oldest first. */
export interface History extends Descent {
  snapshots: Snapshot[];
  segments: Segment[];
  strays: Stray[];
}

export const emptyHistory = (clusterID: string): History => ({ clusterID, snapshots: [], segments: [], strays: [] });

/** Returns the earliest and the latest revision and time in a history's files. */
export function spanOfFiles({ snapshots, segments, strays }: History): { first: Moment; last: Moment } {
  const first = { revision: Infinity, time: Infinity };
  const last = { revision: 0, time: 0 };
  for (const file of [snapshots, segments, strays].flat()) {
    const [lowest = Infinity, highest = 0] = "first" in file ? [file.first, file.last] : [file.revision, file.revision];
    first.revision = Math.min(first.revision, lowest);
    first.time = Math.min(first.time, file.time);
    last.revision = Math.max(last.revision, highest);
    last.time = Math.max(last.time, file.time);
  }
  return { first: { ...first, revision: Math.min(first.revision, last.revision) }, last };
}

/** Returns the cluster ID in the name of the file's folder, if quorate named both the file and the folder. */
export function clusterIDInPath(key: string): string | undefined {
  const folder = posix.basename(posix.dirname(key));
  return isOurName(key) && /^[0-9a-f]{1,16}$/.test(folder) ? folder : undefined;
}

function describedSnapshot({ key, size }: Item, description: Description): Snapshot {
  const { revision, time, upTo, version, recipients, hasAuth } = description;
  const times = { time: Date.parse(time), upTo: upTo && { ...upTo, time: Date.parse(upTo.time) } };
  return { key, size, revision, ...times, version, recipients, hasAuth, keptBy: keptBy(description) };
}

/** Returns one history for each cluster ID that these files belong to. */
export async function historiesAmong(store: Store, items: Item[], cache?: DescriptionCache): Promise<History[]> {
  const histories = new Map<string, History>();
  const getOrCreate = (id: string): History => histories.get(id) ?? histories.set(id, emptyHistory(id)).get(id)!;
  const descriptions = await descriptionsAmong(store, items, cache);
  for (const { clusterID, lineage } of descriptions.values()) getOrCreate(clusterID).lineage ??= lineage;
  for (const item of snapshotsAmong(items).good.reverse()) {
    const description = descriptions.get(descriptionKey(item.key));
    const clusterID = description?.clusterID ?? clusterIDInPath(item.key);
    if (description?.sizeBytes === item.size) {
      getOrCreate(description.clusterID).snapshots.push(describedSnapshot(item, description));
      descriptions.delete(descriptionKey(item.key));
    } else if (clusterID) getOrCreate(clusterID).strays.push({ key: item.key, time: fileTime(item) });
  }
  for (const [key, { clusterID, time, revision }] of descriptions)
    getOrCreate(clusterID).strays.push({ key, time: Date.parse(time), revision });
  for (const segment of segmentsAmong(items))
    getOrCreate(posix.basename(posix.dirname(posix.dirname(segment.key)))).segments.push(segment);
  return [...histories.values()];
}

export const readHistories = async (store: Store, folder: string, cache?: DescriptionCache): Promise<History[]> =>
  historiesAmong(store, await list(store, folder), cache);
