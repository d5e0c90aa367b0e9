import type { Hash } from "./client.js";
import { EtcdError, isEtcdError } from "./errors.js";

type Reader = (revision: number) => Promise<Hash>;

/** A member serves no client while it hashes, so only one does at a time. */
async function readInTurn(readers: Reader[], revision: number): Promise<Hash[]> {
  const hashes: Hash[] = [];
  for (const read of readers) hashes.push(await read(revision));
  return hashes;
}

const areComparable = (hashes: Hash[]): boolean =>
  new Set(hashes.map(({ revision, compactRevision }) => `${revision} ${compactRevision}`)).size === 1;

/**
 * Reads hashes from several members at the same revision and compact revision. An idle cluster is at the very revision
 * that was compacted last. A member may refuse to hash that revision, or return a hash from before the compaction. In
 * that case each member is asked for the hash of its current revision instead.
 */
export async function comparableHashes(revision: number, readers: Reader[]): Promise<Hash[]> {
  for (const wanted of [revision, 0]) {
    const hashes = await readInTurn(readers, wanted).catch((error: unknown) => {
      if (!isEtcdError(error, "Compacted")) throw error;
      return [];
    });
    if (areComparable(hashes)) return hashes;
  }
  throw new EtcdError("a compaction is under way, so hashes cannot be compared");
}
