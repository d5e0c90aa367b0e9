import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";

const SILENCE_MS = 30_000;
/** A buffer that is in use during two collections is left for a full one, so no stage should hold more than this. */
const COLLECT_EVERY_BYTES = 2 * 2 ** 20;
/** Of so many collections, one is full. */
const FULL_EVERY = 12;

setFlagsFromString("--expose-gc");
const collect = runInNewContext("gc") as (options: { type: "minor" | "major" }) => void;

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
 * Passes a large file through, and frees the chunks that have been used. V8 alone would let about 60 MiB of them pile
 * up. Most collections are minor ones, because full ones would take as long as all the other work.
 */
export async function* freeingUsedChunks(source: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let used = 0;
  let collections = 0;
  for await (const chunk of source) {
    yield chunk;
    used += chunk.length;
    if (used < COLLECT_EVERY_BYTES) continue;
    used = 0;
    collect({ type: ++collections % FULL_EVERY === 0 ? "major" : "minor" });
  }
}

/** Enough bytes to identify the file's format. */
const HEAD_BYTES = 64;

/** Yields `head` and then what is left in `chunks`, which it closes at the end. */
export async function* prepend(head: Buffer, chunks: AsyncIterator<Buffer>): AsyncGenerator<Buffer> {
  try {
    yield head;
    yield* { [Symbol.asyncIterator]: () => chunks };
  } finally {
    await chunks.return?.();
  }
}

/** Returns the first bytes of a source, and a source that still includes them. */
export async function peek(
  source: AsyncIterable<Buffer>,
  isEnough = (head: Buffer): boolean => head.length >= HEAD_BYTES,
): Promise<[head: Buffer, whole: AsyncGenerator<Buffer>]> {
  const chunks = source[Symbol.asyncIterator]();
  let head = Buffer.of();
  while (!isEnough(head)) {
    const next = await chunks.next();
    if (next.done) break;
    head = Buffer.concat([head, next.value]);
  }
  return [head, prepend(head, chunks)];
}

/** For work that runs beside its caller. Node.js would exit if it failed before the caller awaits it. */
export function awaitLater<T>(work: Promise<T>): Promise<T> {
  work.catch(() => undefined);
  return work;
}
