/** The files of one cluster's folder: `<time>.db`, and beside it `<time>.json`. */
import { posix } from "node:path";
import { Description, type AgentTaskOf } from "../api/agent-task.js";
import { parseJSON } from "../api/json.js";
import { LimitError, readAtMost } from "../api/limit.js";
import type { Item, SnapshotStore } from "./snapshot-store.js";

const OURS = /(?:^|\/)(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)Z\.(db|json)$/;
/** A description has a few hundred bytes. A file above this limit is not one that quorate wrote. */
const DESCRIPTION_MIB = 1;

export const isOurName = (key: string): boolean => OURS.test(key);
export const descriptionKey = (key: string): string => key.replace(/\.db$/, ".json");

/** Copying a folder changes when its files were written, but not their names. */
function timeOf({ key, modified }: Item): number {
  const [, ...parts] = OURS.exec(key) ?? [];
  return parts.length > 0 ? Date.parse(`${parts.slice(0, 3).join("-")}T${parts.slice(3, 6).join(":")}Z`) : modified;
}

export const newestFirst = (items: Item[]): Item[] =>
  items.filter(({ key }) => key.endsWith(".db")).sort((a, b) => timeOf(b) - timeOf(a));

export async function descriptionOf(store: SnapshotStore, key: string): Promise<Description | undefined> {
  const file = isOurName(key) ? await store.read(descriptionKey(key)) : undefined;
  const content = await (file &&
    readAtMost(file, DESCRIPTION_MIB, "the description").then(String, (error: unknown) => {
      if (!(error instanceof LimitError)) throw error;
    }));
  return parseJSON(content ?? undefined, Description);
}

/** The description goes last: cut off, it leaves no snapshot that nothing would prune. */
export async function discard(store: SnapshotStore, key: string): Promise<void> {
  await store.delete(key);
  await store.delete(descriptionKey(key));
}

/**
 * Deletes what the retention no longer keeps, the oldest first, after the task's own file was verified. It takes
 * only this cluster's scheduled backups, and only while each still has the size that its description gives.
 */
export async function prune(
  store: SnapshotStore,
  { key, keep, clusterID, time }: AgentTaskOf<"Save">,
  onDeleted: (key: string) => void,
): Promise<void> {
  if (!keep) return;
  const folder = posix.dirname(key);
  const expired: string[] = [];
  let kept = 1;
  for (const item of newestFirst(await store.list(folder))) {
    const description = item.key < key && posix.dirname(item.key) === folder && (await descriptionOf(store, item.key));
    if (
      !description ||
      !description.scheduled ||
      description.clusterID !== clusterID ||
      description.sizeBytes !== item.size
    )
      continue;
    if (kept < keep.count && Date.parse(time) - timeOf(item) <= (keep.maxAgeMs ?? Infinity)) kept++;
    else expired.unshift(item.key);
  }
  for (const old of expired) {
    await discard(store, old);
    onDeleted(old);
  }
}
