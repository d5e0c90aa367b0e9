/** A reply exceeded one of the limits in docs/install.md. */
export class LimitError extends Error {}

export const overLimit = (what: string, mebibytes: number): string =>
  `${what} is larger than the limit of ${mebibytes} MiB`;

/** Reads a whole stream. Once the limit is exceeded, it closes the stream without reading the rest, and throws. */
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
