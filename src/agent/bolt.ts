/** Reads etcd's database file, a bbolt B+ tree, without etcd. The file must not change meanwhile. */
import { readSync } from "node:fs";
import { open } from "node:fs/promises";

/** The size of a page's header, of each element after it, and of a bucket's header. */
const HEADER_BYTES = 16;
const BRANCH = 1;
const LEAF = 2;
/** Offsets in a meta page, in the header of any page, and in the elements of a branch and of a leaf. */
const META = { pageSize: 24, root: 32, transaction: 64, end: 80 };
const PAGE = { kind: 8, count: 10, overflow: 12 };
const ELEMENT = { child: 8, position: 4, keyBytes: 8, valueBytes: 12 };
/** Bounds for a damaged file, which could contain a cycle or an arbitrary length. */
const MAX_DEPTH = 32;
const MAX_PAGE_BYTES = 2 ** 30;

/** Both buffers are overwritten when the iteration continues. */
export interface Pair {
  key: Buffer;
  value: Buffer;
}

const readNumber = (buffer: Buffer, offset: number): number => Number(buffer.readBigUInt64LE(offset));

/** Throws a `RangeError` where the file is damaged. */
export class Bolt {
  /** The ID of the last transaction that was committed. */
  readonly transaction: number;
  private readonly pageSize: number;
  private readonly root: number;

  constructor(private readonly descriptor: number) {
    const first = this.read(0, Buffer.alloc(META.end));
    this.pageSize = first.readUInt32LE(META.pageSize);
    const second = this.read(this.pageSize, Buffer.alloc(META.end));
    const newer = readNumber(second, META.transaction) > readNumber(first, META.transaction) ? second : first;
    this.transaction = readNumber(newer, META.transaction);
    this.root = readNumber(newer, META.root);
  }

  /** Yields a bucket's pairs from its last key to its first. */
  *backwards(bucket: string): Generator<Pair, undefined> {
    const header = find(this.subtree(this.root, []), bucket);
    if (!header) return;
    const root = readNumber(header, 0);
    // A small bucket is stored inline after its header, and has no page of its own.
    yield* root ? this.subtree(root, []) : leafPairs(header.subarray(HEADER_BYTES));
  }

  get(bucket: string, key: string): Buffer | undefined {
    return find(this.backwards(bucket), key);
  }

  private read(position: number, buffer: Buffer): Buffer {
    if (readSync(this.descriptor, buffer, 0, buffer.length, position) === buffer.length) return buffer;
    throw new RangeError("the database refers to a page after its end");
  }

  /** Reads a page and its overflow pages into the buffer of its depth, so that a scan allocates little. */
  private readPage(id: number, buffers: Buffer[], depth: number): Buffer {
    const readPages = (count: number): Buffer => {
      const size = count * this.pageSize;
      if (size > MAX_PAGE_BYTES || depth > MAX_DEPTH) throw new RangeError("the database has a damaged page");
      const kept = buffers[depth];
      const buffer = (buffers[depth] = kept && kept.length >= size ? kept : Buffer.allocUnsafe(size));
      return this.read(id * this.pageSize, buffer.subarray(0, size));
    };
    const page = readPages(1);
    const overflow = page.readUInt32LE(PAGE.overflow);
    return overflow > 0 ? readPages(1 + overflow) : page;
  }

  private *subtree(id: number, buffers: Buffer[], depth = 0): Generator<Pair, undefined> {
    const page = this.readPage(id, buffers, depth);
    if (page.readUInt16LE(PAGE.kind) !== BRANCH) return yield* leafPairs(page);
    for (let at = page.readUInt16LE(PAGE.count) * HEADER_BYTES; at > 0; at -= HEADER_BYTES)
      yield* this.subtree(readNumber(page, at + ELEMENT.child), buffers, depth + 1);
  }
}

function* leafPairs(page: Buffer): Generator<Pair, undefined> {
  if (page.readUInt16LE(PAGE.kind) !== LEAF) throw new RangeError("the database has a page of an unknown kind");
  for (let at = page.readUInt16LE(PAGE.count) * HEADER_BYTES; at > 0; at -= HEADER_BYTES) {
    const start = at + page.readUInt32LE(at + ELEMENT.position);
    const middle = start + page.readUInt32LE(at + ELEMENT.keyBytes);
    const end = middle + page.readUInt32LE(at + ELEMENT.valueBytes);
    yield { key: page.subarray(start, middle), value: page.subarray(middle, end) };
  }
}

function find(pairs: Iterable<Pair>, wanted: string): Buffer | undefined {
  for (const { key, value } of pairs) if (String(key) === wanted) return value;
  return undefined;
}

export async function withBolt<T>(path: string, read: (bolt: Bolt) => T): Promise<T> {
  const file = await open(path);
  try {
    return read(new Bolt(file.fd));
  } finally {
    await file.close();
  }
}

/** In the bucket `key`, etcd stores each change under its revision. */
export const pairRevision = ({ key }: Pair): number => Number(key.readBigUInt64BE());

export interface Database {
  /**
   * The highest revision that still has a key. etcdutl adds `--bump-revision` to it. A compaction may have removed
   * later ones.
   */
  lastKeyRevision: number;
  /** The minor version of the file's format, such as 3.7. Files of 3.5 have none. */
  storageVersion?: string;
  transaction?: number;
}

function describeDatabase(bolt: Bolt): Database {
  const last = bolt.backwards("key").next().value;
  return {
    lastKeyRevision: last ? pairRevision(last) : 0,
    storageVersion: /^3\.\d+/.exec(String(bolt.get("meta", "storageVersion")))?.[0],
    transaction: bolt.transaction,
  };
}

/** A damaged file reads as empty here, and etcdutl reports the damage later. */
export async function readDatabase(path: string): Promise<Database> {
  try {
    return await withBolt(path, describeDatabase);
  } catch (error) {
    if (error instanceof RangeError) return { lastKeyRevision: 0 };
    throw error;
  }
}
