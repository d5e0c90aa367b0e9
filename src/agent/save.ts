import { posix } from "node:path";
import type { Description, ErrandOf, Saved } from "../api/errand.js";
import type { MemberClient } from "../etcd/client.js";
import { descriptionKey, discard, isOurName, prune } from "./catalog.js";
import { Checksum } from "./checksum.js";
import { causeOf } from "./cause.js";
import { steady } from "./flow.js";
import type { Shelf } from "./shelf.js";

const READ_MS = 15_000;

async function readBack(shelf: Shelf, key: string, sent: Checksum): Promise<void> {
  const [file, stored] = [await shelf.read(key), new Checksum()];
  if (file) for await (const chunk of steady(file, "the store")) stored.add(chunk);
  if (stored.sha256 !== sent.sha256) throw new Error("the file that was read back differs from what was written");
}

/** A backup that is good stays good, whatever goes wrong in pruning. */
async function tidy(shelf: Shelf, errand: ErrandOf<"Save">): Promise<Pick<Saved, "pruned" | "warning">> {
  let pruned: Saved["pruned"];
  const warning = await prune(shelf, errand, (key) => (pruned = [pruned?.[0] ?? key, key])).then(
    () => undefined,
    (error: unknown) => `Older backups could not be pruned: ${causeOf(error).slice(0, 500)}.`,
  );
  return { pruned, warning };
}

/** Streams a snapshot onto the shelf, and reads it back. */
export async function save(errand: ErrandOf<"Save">, member: MemberClient, shelf: Shelf): Promise<Saved> {
  const { key, clusterID, time, keep } = errand;
  // Leftovers may be what fills the volume. A store that cannot list them can still take a backup.
  await shelf.sweep(posix.dirname(key), isOurName).catch(() => undefined);
  // After a read through the quorum, the member has every write that was acknowledged before it.
  await member.list(true, READ_MS);
  const status = await member.status(READ_MS);
  if (status.clusterID !== clusterID) throw new Error(`${errand.host} answers for cluster ${status.clusterID}`);

  const sent = new Checksum();
  await shelf.write(key, sent.verifying(steady(member.snapshot(), errand.host)));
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
    await readBack(shelf, key, sent);
    await shelf.write(descriptionKey(key), [Buffer.from(`${JSON.stringify(description, undefined, 2)}\n`)]);
  } catch (error) {
    await discard(shelf, key).catch(() => undefined);
    throw error;
  }
  return { ...measures, ...(await tidy(shelf, errand)) };
}
