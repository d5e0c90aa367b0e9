import { rm, writeFile } from "node:fs/promises";
import type { AgentTaskOf } from "../api/agent-task.js";
import { urlOf } from "../api/destination.js";
import { minorOf } from "../api/version.js";
import { descriptionOf } from "./catalog.js";
import { Measure, wholeSnapshot } from "./checksum.js";
import { chooseSnapshot } from "./choose.js";
import { errorAt, LastingError } from "./errors.js";
import { peek, steady } from "./flow.js";
import { unpack, type Keys } from "./packing.js";
import type { Chunks, Store } from "./stores/store.js";
import type { Work } from "./work.js";
import { isZip, unzip } from "./zip.js";

type Task = AgentTaskOf<"Fetch">;

async function* snapshotIn(file: Chunks, keys: Keys, zipPath: string): AsyncGenerator<Buffer> {
  const [head, content] = await peek(await unpack(file, keys));
  if (isZip(head)) await writeFile(zipPath, content);
  yield* isZip(head) ? unzip(zipPath) : content;
  await rm(zipPath, { force: true });
}

/** Gives the revision that the snapshot is known to have at least. */
async function download(task: Task, store: Store, keys: Keys, path: string): Promise<number> {
  const description = await descriptionOf(store, task.key);
  if (description && minorOf(description.version) > minorOf(task.version))
    throw new LastingError(`it is from etcd ${description.version}, so spec.version cannot be ${task.version}`);
  const file = await store.read(task.key);
  if (!file) throw new LastingError("there is no such file, and no folder of that name with a snapshot in it");
  const stored = new Measure();
  const snapshot = snapshotIn(stored.of(steady(file, "the store")), keys, `${path}.zip`);
  await writeFile(path, wholeSnapshot(snapshot, !task.skipHashCheck));
  if (stored.sha256 !== (task.sha256 ?? description?.sha256 ?? stored.sha256))
    throw new LastingError("it is not the file that the backup wrote: its SHA-256 differs");
  return description?.revision ?? 1;
}

/** Copies a snapshot into the work folder, and gives where it was. It throws unless the copy is whole. */
export async function fetchSnapshot(task: Task, store: Store, work: Work, keys: Keys): Promise<string> {
  let { key } = task;
  try {
    await work.clear();
    const choice = await chooseSnapshot(store, task);
    ({ key } = choice);
    if (choice.replay) await work.note(choice.replay);
    const revision = await download({ ...task, key }, store, keys, work.snapshot);
    if (task.isChecked && !task.pointInTime) await work.note({ revision });
    if (task.isChecked) await work.makeTokenKey();
    return urlOf(task.destination, key);
  } catch (error) {
    await work.clear();
    throw errorAt(urlOf(task.destination, key), error);
  }
}
