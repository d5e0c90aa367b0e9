/** Finds the snapshot that a key refers to, whatever name the tool that wrote it has used. */
import { posix } from "node:path";
import { LimitError } from "../api/limit.js";
import { newestFirst, snapshotsAmong } from "./catalog.js";
import { isDatabase } from "./checksum.js";
import { describeError, PermanentError } from "./errors.js";
import { peek } from "./flow.js";
import { parseSegmentKey } from "./history/segment-name.js";
import { isCompressed, isEncrypted } from "./packing.js";
import { list, type Item, type Store } from "./stores/store.js";
import { isZip } from "./zip.js";

/** How many of a folder's newest files are inspected. */
const MAX_INSPECTED = 20;
/** Files that were written this close together were copied there, so their modification times are meaningless. */
const TIE_MS = 2000;

const listNames = (items: Item[]): string =>
  items
    .slice(0, 10)
    .map(({ key }) => posix.basename(key))
    .join(", ");

async function mayBeSnapshot(store: Store, { key }: Item): Promise<boolean> {
  const file = await store.read(key);
  if (!file) return false;
  const [head, whole] = await peek(file);
  await whole.next().then(() => whole.return(undefined));
  return [isDatabase, isCompressed, isEncrypted, isZip].some((test) => test(head));
}

async function newestByContent(store: Store, items: Item[]): Promise<string> {
  const found: Item[] = [];
  for (const item of newestFirst(items).slice(0, MAX_INSPECTED)) if (await mayBeSnapshot(store, item)) found.push(item);
  const [newest] = found;
  if (!newest) throw new PermanentError(`none of its newest files is a snapshot: ${listNames(newestFirst(items))}`);
  const tied = found.filter(({ modified }) => newest.modified - modified < TIE_MS);
  if (tied.length > 1)
    throw new PermanentError(`it has several snapshots of the same age, so name one: ${listNames(tied)}`);
  return newest.key;
}

/** A store may allow reading a file but not listing. So if the listing fails, the key is tried as a file. */
export async function listIfFolder(store: Store, key: string): Promise<Item[]> {
  if (key.endsWith(".db")) return [];
  return list(store, key).catch((error: unknown) => {
    if (error instanceof LimitError) throw error;
    if (!key) throw new Error(`it cannot be listed: ${describeError(error)}`, { cause: error });
    return [];
  });
}

/** Returns the newest snapshot among a folder's files, or the key itself if that is not a folder. */
export async function findSnapshot(store: Store, key: string, items: Item[]): Promise<string> {
  const { good, failed } = snapshotsAmong(items);
  if (good[0]) return good[0].key;
  if (failed.length > 0)
    throw new PermanentError(`it has only snapshots that did not pass their verification: ${listNames(failed)}`);
  const others = items.filter((item) => !parseSegmentKey(item.key));
  if (others.length > 0) return newestByContent(store, others);
  if (!key) throw new PermanentError("it contains no snapshot");
  return key;
}
