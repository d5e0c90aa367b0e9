import { LimitError } from "../../api/limit.js";

export type Chunks = AsyncIterable<Buffer>;

export interface Item {
  key: string;
  size: number;
  modified: number;
}

/** Where backups are kept. */
export interface Store {
  /** The file appears whole or not at all. If the source throws, it does not appear. */
  write(key: string, source: Chunks | Iterable<Buffer>): Promise<void>;
  /** Undefined if there is no such file. */
  read(key: string): Promise<Chunks | undefined>;
  /** Every file below a folder, a page at a time. */
  pages(folder: string): AsyncIterable<Item[]>;
  /** A file that is not there is no error. */
  delete(key: string): Promise<void>;
  /** Clears away what writes of such files left behind when they were cut off, where the store does not by itself. */
  sweep?(folder: string, isOurs: (key: string) => boolean): Promise<void>;
}

/** A continuous backup writes up to 8,640 files a day. */
const LIST_FILES = 300_000;
const LIST_PAGES = 1000;

/** In the order of their keys. */
export async function list(store: Store, folder: string): Promise<Item[]> {
  const items: Item[] = [];
  let pages = 0;
  for await (const page of store.pages(folder)) {
    if (++pages > LIST_PAGES || items.length + page.length > LIST_FILES)
      throw new LimitError(
        `the folder "${folder}" has more than the limit of ${LIST_FILES} files or ${LIST_PAGES} pages`,
      );
    for (const item of page) items.push(item);
  }
  return items.sort((a, b) => (a.key < b.key ? -1 : 1));
}

export const prefixOf = (folder: string): string => (folder ? `${folder}/` : "");

/** S3 takes 10,000 parts, so this allows 78 GiB. */
export const PART_BYTES = 8 * 2 ** 20;

/** Every part is the same buffer, filled again, so memory does not grow with the file. */
export async function* partsOf(source: Chunks | Iterable<Buffer>): AsyncGenerator<Buffer> {
  const part = Buffer.allocUnsafe(PART_BYTES);
  let filled = 0;
  for await (const chunk of source) {
    for (let taken = 0; taken < chunk.length;) {
      const copied = chunk.copy(part, filled, taken);
      taken += copied;
      filled = (filled + copied) % PART_BYTES;
      if (filled === 0) yield part;
    }
  }
  if (filled > 0) yield part.subarray(0, filled);
}
