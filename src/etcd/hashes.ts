import type { Hash } from "./client.js";
import { EtcdError, isEtcdError } from "./errors.js";

const areComparable = (hashes: Hash[]): boolean =>
  new Set(hashes.map(({ revision, compactRevision }) => `${revision} ${compactRevision}`)).size === 1;

/**
 * The hashes of several members, fit to be compared. An idle cluster stands at the very revision that was compacted
 * last. For that one, a member may refuse, or give a hash that it kept from before the compaction. So each is then
 * asked for whichever revision it is at.
 */
export async function comparableHashes(
  revision: number,
  askers: ((revision: number) => Promise<Hash>)[],
): Promise<Hash[]> {
  for (const wanted of [revision, 0]) {
    const hashes = await Promise.all(askers.map((ask) => ask(wanted))).catch((error: unknown) => {
      if (!isEtcdError(error, "Compacted")) throw error;
      return [];
    });
    if (areComparable(hashes)) return hashes;
  }
  throw new EtcdError("a compaction is under way, so hashes cannot be compared");
}
