import { open } from "node:fs/promises";
import { splitIntoBlocks } from "./blocks.js";
import { awaitLater } from "./flow.js";

/** Each read or write is a round trip to the thread pool, which costs more than a small one's bytes do. */
export const IO_BYTES = 2 ** 20;
/** Left alone, the kernel would write most of a file only at the final sync, while nothing else is being done. */
const SYNC_EVERY_BYTES = 32 * 2 ** 20;

/** Writes a file and syncs it to the disk. The disk works while the source produces the next bytes. */
export async function writeDurably(
  path: string,
  source: AsyncIterable<Buffer> | Iterable<Buffer>,
  mode?: number,
): Promise<void> {
  const file = await open(path, "w", mode);
  let writing = Promise.resolve();
  let syncing = Promise.resolve();
  let unsynced = 0;
  try {
    for await (const { block } of splitIntoBlocks(source, IO_BYTES)) {
      await writing;
      writing = awaitLater(file.writeFile(block));
      unsynced += block.length;
      if (unsynced < SYNC_EVERY_BYTES) continue;
      unsynced = 0;
      await syncing;
      syncing = awaitLater(file.datasync());
    }
    await Promise.all([writing, syncing]);
    await file.sync();
  } finally {
    await Promise.allSettled([writing, syncing]);
    await file.close();
  }
}
