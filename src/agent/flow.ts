import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";

const SILENCE_MS = 30_000;
const COLLECT_EVERY_BYTES = 8 * 2 ** 20;

setFlagsFromString("--expose-gc");
const collect = runInNewContext("gc") as () => void;

/** Passes chunks on, and gives up on a source that falls silent. */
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
    // A silent source would never answer this, so it is not waited for.
    chunks.return?.().catch(() => undefined);
  }
}

/** For large files. Spent chunks hardly count toward V8's heap, so it would let them pile up; they are collected here. */
export async function* steady(source: AsyncIterable<Buffer>, from: string): AsyncGenerator<Buffer> {
  let spent = 0;
  for await (const chunk of unlessSilent(source, from)) {
    yield chunk;
    spent += chunk.length;
    if (spent < COLLECT_EVERY_BYTES) continue;
    spent = 0;
    collect();
  }
}

/** Enough to tell what kind of file it is. */
const HEAD_BYTES = 64;

/** The first bytes of a source, and a source that still has them. */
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
