import { posix } from "node:path";
import { LimitError } from "../../api/limit.js";
import { parseSegmentKey } from "../history/segment-name.js";

export type Chunks = AsyncIterable<Buffer>;

export interface Item {
  key: string;
  size: number;
  modified: number;
}

/** Where backups are kept. */
export interface Store {
  /** Atomic: the file appears complete or not at all. If the source throws, it does not appear. */
  write(key: string, source: Chunks | Iterable<Buffer>): Promise<void>;
  /** Undefined if there is no such file. */
  read(key: string): Promise<Chunks | undefined>;
  /** Every file below a folder, a page at a time. */
  pages(folder: string): AsyncIterable<Item[]>;
  /** Deleting a missing file is not an error. */
  delete(key: string): Promise<void>;
  /** Removes what interrupted writes left behind, for stores that do not do so themselves. */
  sweep?(folder: string, isOurs: (key: string) => boolean): Promise<void>;
}

/** On a versioned bucket, many pages can be empty: they cover only delete markers. */
const LIST_PAGES = 100_000;
/** Segments are counted separately. */
const LIST_FILES = 300_000;
/**
 * The shipper keeps two such listings in memory at once. Pruning keeps a history below this, unless the store rejects
 * deletions.
 */
const LIST_SEGMENTS = 320_000;
/** More than the shipper writes between two snapshots. */
const NEWEST_SEGMENTS = 10_000;

/** Every file below a folder, however many there are. It throws if the listing does not end. */
export async function* pagesBelow(store: Store, folder: string): AsyncGenerator<Item[]> {
  let pages = 0;
  for await (const page of store.pages(folder)) {
    if (++pages > LIST_PAGES)
      throw new LimitError(`the listing of "${folder}" has more than the limit of ${LIST_PAGES} pages`);
    yield page;
  }
}

const byKey = (a: Item, b: Item): number => (a.key < b.key ? -1 : 1);

/**
 * Drops the oldest segments beyond the limit, but never the newest of a history. Within a history, names sort by age.
 */
function dropOldest(histories: Map<string, Item[]>): void {
  const segmentTime = ({ key }: Item): number => parseSegmentKey(key)?.time ?? 0;
  const all = [...histories.values()];
  const excess = all.reduce((sum, { length }) => sum + length, -LIST_SEGMENTS);
  if (excess <= 0) return;
  const times = all.map((segments) =>
    segments.sort(byKey).slice(0, -NEWEST_SEGMENTS).slice(0, excess).map(segmentTime),
  );
  const sorted = Float64Array.from(times.flat()).sort();
  const last = sorted[Math.min(excess, sorted.length) - 1] ?? 0;
  for (const [i, segments] of all.entries()) segments.splice(0, times[i]?.filter((time) => time <= last).length);
}

/** Lists a folder in key order. Too many segments only shorten the window: they stop neither shipping nor a restore. */
export async function list(store: Store, folder: string): Promise<Item[]> {
  const files: Item[] = [];
  const histories = new Map<string, Item[]>();
  let segments = 0;
  for await (const page of pagesBelow(store, folder)) {
    for (const item of page) {
      const history = parseSegmentKey(item.key) && posix.dirname(item.key);
      // Copy the key, because a substring from the parser would keep the whole reply in memory.
      const copy = { key: Buffer.from(item.key).toString(), size: item.size, modified: item.modified };
      if (!history) files.push(copy);
      else if (!histories.get(history)?.push(copy)) histories.set(history, [copy]);
      if (history && ++segments % (LIST_SEGMENTS / 10) === 0) dropOldest(histories);
    }
    if (files.length > LIST_FILES)
      throw new LimitError(`the folder "${folder}" has more than the limit of ${LIST_FILES} files, besides segments`);
  }
  dropOldest(histories);
  return [files, ...histories.values()].flat().sort(byKey);
}

export const folderPrefix = (folder: string): string => (folder ? `${folder}/` : "");
