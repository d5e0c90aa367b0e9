import { posix } from "node:path";
import type { AgentTaskOf, Description, Saved } from "../api/agent-task.js";
import type { MemberClient } from "../etcd/client.js";
import { descriptionKey, discard, isOurName, prune } from "./catalog.js";
import { causeOf } from "./cause.js";
import { Checksum } from "./checksum.js";
import { steady } from "./flow.js";
import type { SnapshotStore } from "./snapshot-store.js";

const READ_MS = 15_000;

async function readBack(store: SnapshotStore, key: string, sent: Checksum): Promise<void> {
  const file = await store.read(key);
  const stored = new Checksum();
  if (file) for await (const chunk of steady(file, "the store")) stored.add(chunk);
  if (stored.sha256 !== sent.sha256) throw new Error("the file that was read back differs from what was written");
}

/** A backup that is good stays good, whatever goes wrong in pruning. */
async function tidy(store: SnapshotStore, task: AgentTaskOf<"Save">): Promise<Pick<Saved, "pruned" | "warning">> {
  let pruned: Saved["pruned"];
  const warning = await prune(store, task, (key) => (pruned = [pruned?.[0] ?? key, key])).then(
    () => undefined,
    (error: unknown) => `Older backups could not be pruned: ${causeOf(error).slice(0, 500)}.`,
  );
  return { pruned, warning };
}

/** Streams a snapshot into the store, and reads it back. */
export async function save(task: AgentTaskOf<"Save">, member: MemberClient, store: SnapshotStore): Promise<Saved> {
  const { key, clusterID, time, keep } = task;
  // Leftovers may be what fills the volume. A store that cannot list them can still take a backup.
  await store.sweep(posix.dirname(key), isOurName).catch(() => undefined);
  // After a read through the quorum, the member has every write that was acknowledged before it.
  await member.list(true, READ_MS);
  const status = await member.status(READ_MS);
  if (status.clusterID !== clusterID) throw new Error(`${task.host} answers for cluster ${status.clusterID}`);

  const sent = new Checksum();
  await store.write(key, sent.verifying(steady(member.snapshot(), task.host)));
  const measures = { revision: status.revision, version: status.version, sizeBytes: sent.size, sha256: sent.sha256 };
  const description: Description = {
    writer: "quorate",
    format: 1,
    clusterID,
    time,
    scheduled: Boolean(keep),
    ...measures,
  };
  try {
    await readBack(store, key, sent);
    await store.write(descriptionKey(key), [Buffer.from(`${JSON.stringify(description, undefined, 2)}\n`)]);
  } catch (error) {
    await discard(store, key).catch(() => undefined);
    throw error;
  }
  return { ...measures, ...(await tidy(store, task)) };
}
