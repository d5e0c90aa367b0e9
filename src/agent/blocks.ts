/**
 * Regroups a stream into blocks of `size` bytes. The last block has the rest, and is empty only if the stream is. A
 * block that lies within one chunk is not copied.
 */
export async function* splitIntoBlocks(
  source: AsyncIterable<Buffer> | Iterable<Buffer>,
  size: number,
): AsyncGenerator<{ block: Buffer; isLast: boolean }> {
  let pieces: Buffer[] = [];
  let filled = 0;
  const join = (): Buffer => (pieces.length === 1 && pieces[0] ? pieces[0] : Buffer.concat(pieces));
  for await (const chunk of source) {
    for (let taken = 0; taken < chunk.length;) {
      if (filled === size) {
        yield { block: join(), isLast: false };
        pieces = [];
        filled = 0;
      }
      const piece = chunk.subarray(taken, taken + size - filled);
      pieces.push(piece);
      filled += piece.length;
      taken += piece.length;
    }
  }
  yield { block: join(), isLast: true };
}
