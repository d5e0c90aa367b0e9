/** A reply has passed one of the limits that docs/install.md states. */
export class LimitError extends Error {}

export const overLimit = (what: string, mebibytes: number): string =>
  `${what} is larger than the limit of ${mebibytes} MiB`;

/** All that a source sends. Past the limit it hangs up on the source, so the rest is never read. */
export async function readAtMost(source: AsyncIterable<Buffer>, mebibytes: number, what: string): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of source) {
    size += chunk.length;
    if (size > mebibytes * 2 ** 20) throw new LimitError(overLimit(what, mebibytes));
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
