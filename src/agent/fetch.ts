import { writeFile } from "node:fs/promises";
import { locationOf, type AgentTaskOf } from "../api/agent-task.js";
import { LimitError } from "../api/limit.js";
import { minorOf } from "../api/version.js";
import { descriptionOf, newestFirst } from "./catalog.js";
import { causeOf } from "./cause.js";
import { Checksum } from "./checksum.js";
import { steady } from "./flow.js";
import type { SnapshotStore } from "./snapshot-store.js";

/** A store may let its user read a file and list nothing, so a key is tried as a file where it can be one. */
async function resolve(store: SnapshotStore, key: string): Promise<string | undefined> {
  if (key.endsWith(".db")) return key;
  const items = await store.list(key).catch((error: unknown) => {
    if (error instanceof LimitError) throw error;
    return [];
  });
  return newestFirst(items)[0]?.key ?? (key || undefined);
}

async function download(task: AgentTaskOf<"Fetch">, store: SnapshotStore, key: string, path: string): Promise<void> {
  const description = await descriptionOf(store, key);
  if (description && minorOf(description.version) > minorOf(task.version))
    throw new Error(`it is from etcd ${description.version}, so spec.version cannot be ${task.version}`);
  const file = await store.read(key);
  if (!file) throw new Error("there is no such file, and no folder of that name with a .db file in it");
  const checksum = new Checksum();
  await writeFile(path, checksum.verifying(steady(file, "the store"), !task.skipHashCheck));
  if (checksum.sha256 !== (task.sha256 ?? description?.sha256 ?? checksum.sha256))
    throw new Error("it is not the file that the backup wrote: its SHA-256 differs");
}

/** Copies a snapshot to that path, and gives where it was. It throws unless the copy is whole. */
export async function fetchSnapshot(task: AgentTaskOf<"Fetch">, store: SnapshotStore, path: string): Promise<string> {
  const key = await resolve(store, task.key);
  const location = locationOf(task.destination, key ?? "");
  try {
    if (!key) throw new Error("it holds no .db file, or cannot be listed");
    await download(task, store, key, path);
    return location;
  } catch (cause) {
    throw new Error(`${location}: ${causeOf(cause)}`, { cause });
  }
}
