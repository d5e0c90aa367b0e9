import type { Hash } from "./client.js";
import { EtcdError, isEtcdError } from "./errors.js";

/**
 * The hashes of several members, fit to be compared. Some versions refuse the very revision that was compacted last,
 * which is where an idle cluster stands; each is then asked for whichever revision it is at.
 */
export async function comparableHashes(
  revision: number,
  askers: ((revision: number) => Promise<Hash>)[],
): Promise<Hash[]> {
  const at = (wanted: number): Promise<Hash[]> => Promise.all(askers.map((ask) => ask(wanted)));
  const hashes = await at(revision).catch((error: unknown) => {
    if (!isEtcdError(error, "Compacted")) throw error;
    return at(0);
  });
  if (new Set(hashes.map((hash) => `${hash.revision} ${hash.compactRevision}`)).size > 1)
    throw new EtcdError("a compaction is under way, so hashes cannot be compared");
  return hashes;
}
