import type { Hash } from "./client.js";
import { EtcdError, isEtcdError } from "./errors.js";

const areComparable = (hashes: Hash[]): boolean =>
  new Set(hashes.map(({ revision, compactRevision }) => `${revision} ${compactRevision}`)).size === 1;

/**
 * Reads hashes from several members at the same revision and compact revision. An idle cluster is at the very revision
 * that was compacted last. A member may refuse to hash that revision, or return a hash from before the compaction. In
 * that case each member is asked for the hash of its current revision instead.
 */
export async function comparableHashes(
  revision: number,
  readers: ((revision: number) => Promise<Hash>)[],
): Promise<Hash[]> {
  for (const wanted of [revision, 0]) {
    const hashes = await Promise.all(readers.map((ask) => ask(wanted))).catch((error: unknown) => {
      if (!isEtcdError(error, "Compacted")) throw error;
      return [];
    });
    if (areComparable(hashes)) return hashes;
  }
  throw new EtcdError("a compaction is under way, so hashes cannot be compared");
}
