/** Deletes what the retention no longer keeps, after the task's own file was verified. */
import { posix } from "node:path";
import type { AgentTaskOf } from "../api/agent-task.js";
import { describedAmong, discard, snapshotsAmong, timeOf, unverifiedKey } from "./catalog.js";
import { segmentsAmong } from "./history/segment.js";
import { list, type Item, type Store } from "./stores/store.js";

const AT_ONCE = 16;

type Task = Omit<AgentTaskOf<"Save">, "kind">;

const earlierAmong = (items: Item[], { key, time }: Task): Item[] =>
  items.filter((item) => posix.dirname(item.key) === posix.dirname(key) && timeOf(item) < Date.parse(time));

/** Takes the mark off the task's own file, and deletes what earlier attempts have left. */
export async function dropUnverified(store: Store, task: Task): Promise<void> {
  await store.delete(unverifiedKey(task.key));
  const earlier = earlierAmong(await list(store, posix.dirname(task.key)), task);
  for (const { key } of snapshotsAmong(earlier).failed) await store.delete(key);
  for (const { key } of earlier) if (key.endsWith(".unverified")) await store.delete(key);
}

/** The oldest go first, so that what is left has no hole. */
async function dropChanges(store: Store, items: Item[], upTo: number): Promise<void> {
  const keys = segmentsAmong(items).flatMap(({ key, last }) => (last <= upTo ? key : []));
  for (let i = 0; i < keys.length; i += AT_ONCE)
    await Promise.all(keys.slice(i, i + AT_ONCE).map((key) => store.delete(key)));
}

/**
 * It takes only this cluster's scheduled backups, the oldest first. Once one has gone, so do the changes that the
 * oldest of the others holds already.
 */
export async function prune(
  store: Store,
  task: Task,
  revision: number,
  onDeleted: (key: string) => void,
): Promise<void> {
  const { key, keep, time } = task;
  if (!keep) return;
  const items = await list(store, posix.dirname(key));
  const earlier = earlierAmong(items, task);
  const scheduled = (await describedAmong(store, earlier)).filter(({ description }) => description.scheduled);
  const kept = scheduled
    .filter((item) => Date.parse(time) - timeOf(item) <= (keep.maxAgeMs ?? Infinity))
    .slice(0, keep.count - 1);
  const expired = scheduled.slice(kept.length).reverse();
  for (const old of expired) {
    await discard(store, old.key);
    onDeleted(old.key);
  }
  if (expired.length > 0) await dropChanges(store, items, kept.at(-1)?.description.revision ?? revision);
}
