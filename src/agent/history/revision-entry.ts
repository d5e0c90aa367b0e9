/**
 * Turns the changes of one revision into one entry of etcd's log. A watch reports a deleted range key by key, and etcd
 * needs 2 KiB of memory for each operation of a transaction. So the deletion of many keys is turned back into ranges.
 */
import { changeEntry, rangeDeletionEntry, transactionEntry } from "../../etcd/entries.js";
import type { KeyRange } from "../../etcd/keyspace.js";
import type { Change } from "../../etcd/watch.js";

/** A revision is encoded in pieces of this many changes. Each piece that is full can become one range. */
const PIECE_CHANGES = 10_000;

function* inPieces(changes: Iterable<Change>): Generator<Change[]> {
  const piece: Change[] = [];
  for (const change of changes) if (piece.push(change) === PIECE_CHANGES) yield piece.splice(0);
  if (piece.length > 0) yield piece;
}

/** Returns the range from the first key to the last, if the piece is full, and only deletes keys in ascending order. */
function deletedRange(piece: Change[]): KeyRange | undefined {
  const last = piece[PIECE_CHANGES - 1];
  const isInOrder = ({ key, value }: Change, i: number): boolean => !value && piece[i - 1]?.key.compare(key) !== 1;
  if (!last || !piece[0] || !piece.every(isInOrder)) return undefined;
  return { key: piece[0].key, end: Buffer.concat([last.key, Buffer.of(0)]) };
}

const contains = (range: KeyRange, key: Buffer): boolean => key.compare(range.key) >= 0 && key.compare(range.end) < 0;

/**
 * Returns the entry and the number of changes. `countKeys` counts the keys that exist before this revision. A range can
 * have other keys than the deleted ones, as when a lease ends, and is then deleted key by key.
 */
export async function revisionEntry(
  changes: Iterable<Change>,
  countKeys: (range: KeyRange) => Promise<number>,
): Promise<{ entry: Uint8Array; count: number }> {
  const encoded: Uint8Array[] = [];
  const putKeys: Buffer[] = [];
  let count = 0;
  for (const piece of inPieces(changes)) {
    count += piece.length;
    if (count === 1 && piece[0]) return { entry: changeEntry(piece[0]), count };
    const range = deletedRange(piece);
    const isWhole = range && !putKeys.some((key) => contains(range, key)) && (await countKeys(range)) === piece.length;
    encoded.push(isWhole ? rangeDeletionEntry(range) : transactionEntry(piece));
    for (const { key, value } of piece) if (value) putKeys.push(key);
  }
  return { entry: Buffer.concat(encoded), count };
}
