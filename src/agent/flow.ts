import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";

const SILENCE_MS = 30_000;
const COLLECT_EVERY_BYTES = 8 * 2 ** 20;

setFlagsFromString("--expose-gc");
const collect = runInNewContext("gc") as () => void;

/** Passes chunks through, and fails if the source stalls. */
export async function* unlessSilent(source: AsyncIterable<Buffer>, from: string): AsyncGenerator<Buffer> {
  const chunks = source[Symbol.asyncIterator]();
  try {
    for (;;) {
      const next = await new Promise<IteratorResult<Buffer>>((resolve, reject) => {
        const timer = setTimeout(
          () => reject(new Error(`${from} sent nothing for ${SILENCE_MS / 1000} s`)),
          SILENCE_MS,
        );
        chunks
          .next()
          .then(resolve, reject)
          .finally(() => clearTimeout(timer));
      });
      if (next.done) return;
      yield next.value;
    }
  } finally {
    // This is not awaited, because a stalled source would never finish it.
    chunks.return?.().catch(() => undefined);
  }
}

/**
 * Like `unlessSilent`, for large files. Buffers hardly count toward V8's heap, so used chunks would pile up without a
 * forced garbage collection.
 */
export async function* streamLargeFile(source: AsyncIterable<Buffer>, from: string): AsyncGenerator<Buffer> {
  let spent = 0;
  for await (const chunk of unlessSilent(source, from)) {
    yield chunk;
    spent += chunk.length;
    if (spent < COLLECT_EVERY_BYTES) continue;
    spent = 0;
    collect();
  }
}

/** Enough bytes to identify the file's format. */
const HEAD_BYTES = 64;

/** Returns the first bytes of a source, and a source that still includes them. */
export async function peek(source: AsyncIterable<Buffer>): Promise<[head: Buffer, whole: AsyncGenerator<Buffer>]> {
  const chunks = source[Symbol.asyncIterator]();
  let head = Buffer.of();
  while (head.length < HEAD_BYTES) {
    const next = await chunks.next();
    if (next.done) break;
    head = Buffer.concat([head, next.value]);
  }
  async function* whole(): AsyncGenerator<Buffer> {
    try {
      yield head;
      yield* { [Symbol.asyncIterator]: () => chunks };
    } finally {
      await chunks.return?.();
    }
  }
  return [head, whole()];
}
