/** Uploads a stream in parts, several at a time. */
import { awaitLater } from "../flow.js";
import type { Chunks } from "./store.js";

/** S3 allows 10,000 parts, so a file can have 78 GiB. */
export const PART_BYTES = 8 * 2 ** 20;
/** How many parts are in memory, including the one that is being filled. */
const PARALLEL_PARTS = 3;
/** After a slower part, the next is sent alone: parts that share a slow link would each miss their deadline. */
const QUICK_MS = 5000;

/** Splits a stream into parts. Each is copied into the buffer that `nextBuffer` returns. */
async function* fillParts(source: Chunks | Iterable<Buffer>, nextBuffer: () => Buffer): AsyncGenerator<Buffer> {
  let part: Buffer | undefined;
  let filled = 0;
  for await (const chunk of source) {
    for (let taken = 0; taken < chunk.length;) {
      part ??= nextBuffer();
      const copied = chunk.copy(part, filled, taken);
      taken += copied;
      filled = (filled + copied) % PART_BYTES;
      if (filled > 0) continue;
      yield part;
      part = undefined;
    }
  }
  if (part) yield part.subarray(0, filled);
}

/**
 * Calls `send` for each part, numbered from 1, and returns the results in that order. The first part is sent alone.
 * Buffers are reused, so memory does not grow with the file. Even after an error, no call is left running.
 */
export async function sendParts<T>(
  source: Chunks | Iterable<Buffer>,
  send: (part: Buffer, number: number) => Promise<T>,
): Promise<T[]> {
  const results: Promise<T>[] = [];
  const running: Promise<T>[] = [];
  const free: Buffer[] = [];
  let limit = 1;
  async function sendAndFree(part: Buffer, number: number): Promise<T> {
    const start = performance.now();
    const result = await send(part, number);
    limit = performance.now() - start < QUICK_MS ? PARALLEL_PARTS : 1;
    free.push(part);
    return result;
  }
  try {
    for await (const part of fillParts(source, () => free.pop() ?? Buffer.allocUnsafe(PART_BYTES))) {
      const result = awaitLater(sendAndFree(part, results.length + 1));
      results.push(result);
      running.push(result);
      while (running.length >= limit) await running.shift();
    }
    return await Promise.all(results);
  } finally {
    await Promise.allSettled(results);
  }
}
