/**
 * The snapshots in one cluster's folder. Each is `<time>.db`, optionally with `.gz` and `.age`, and has a `<time>.json`
 * beside it.
 */
import { posix } from "node:path";
import { Description } from "../api/backup-task.js";
import { parseJSON } from "../api/json.js";
import { LimitError, readAtMost } from "../api/limit.js";
import type { Item, Store } from "./stores/store.js";

const SNAPSHOT = /\.db(\.gz|\.zip)?(\.age)?$/;
const OUR_NAME = /(?:^|\/)(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)Z\.(db(\.gz)?(\.age)?|json|unverified)$/;
/** A description has a few hundred bytes. A file above this limit is not one that quorate wrote. */
const DESCRIPTION_MIB = 1;
const READ_AT_ONCE = 16;

export const isOurName = (key: string): boolean => OUR_NAME.test(key);
export const descriptionKey = (key: string): string => key.replace(SNAPSHOT, ".json");
/** An empty marker file. It exists from before a snapshot is written until that snapshot has been verified. */
export const unverifiedKey = (key: string): string => key.replace(SNAPSHOT, ".unverified");

/** Prefers the time in the file's name, because copying a folder changes modification times but not names. */
export function fileTime({ key, modified }: Item): number {
  const [, ...parts] = OUR_NAME.exec(key) ?? [];
  return parts.length > 0 ? Date.parse(`${parts.slice(0, 3).join("-")}T${parts.slice(3, 6).join(":")}Z`) : modified;
}

export const newestFirst = (items: Item[]): Item[] => items.toSorted((a, b) => fileTime(b) - fileTime(a));

/** Returns the files that are named like snapshots, newest first. `failed` are those that never passed verification. */
export function snapshotsAmong(items: Item[]): { good: Item[]; failed: Item[] } {
  const keys = new Set(items.map(({ key }) => key));
  const hasFailed = ({ key }: Item): boolean => keys.has(unverifiedKey(key)) && !keys.has(descriptionKey(key));
  const all = newestFirst(items.filter(({ key }) => SNAPSHOT.test(key)));
  return { good: all.filter((item) => !hasFailed(item)), failed: all.filter(hasFailed) };
}

export async function readDescription(store: Store, key: string): Promise<Description | undefined> {
  const file = isOurName(key) ? await store.read(descriptionKey(key)) : undefined;
  const content = await (file &&
    readAtMost(file, DESCRIPTION_MIB, "the description").then(String, (error: unknown) => {
      if (!(error instanceof LimitError)) throw error;
    }));
  return parseJSON(content ?? undefined, Description);
}

/** Reads the descriptions among these files, by key. */
export async function descriptionsAmong(store: Store, items: Item[]): Promise<Map<string, Description>> {
  const keys = items.flatMap(({ key }) => (key.endsWith(".json") && isOurName(key) ? key : []));
  const descriptions = new Map<string, Description>();
  for (let i = 0; i < keys.length; i += READ_AT_ONCE) {
    const some = keys.slice(i, i + READ_AT_ONCE);
    const read = await Promise.all(some.map(async (key) => [key, await readDescription(store, key)] as const));
    for (const [key, description] of read) if (description) descriptions.set(key, description);
  }
  return descriptions;
}

/**
 * Returns a snapshot's description, provided that quorate wrote the snapshot to this folder and its size is unchanged.
 */
export async function matchingDescription(store: Store, { key, size }: Item): Promise<Description | undefined> {
  const description = await readDescription(store, key);
  const matches = description?.sizeBytes === size && description.clusterID === posix.basename(posix.dirname(key));
  return matches ? description : undefined;
}

/**
 * Deletes the snapshot before its description, so that an interruption cannot leave a snapshot that is never pruned.
 */
export async function discard(store: Store, key: string): Promise<void> {
  await store.delete(key);
  await store.delete(descriptionKey(key));
  await store.delete(unverifiedKey(key));
}
