/** Reads two facts directly from etcd's database file, a bbolt B+ tree, without starting etcd. */
import { open, type FileHandle } from "node:fs/promises";

const HEADER_BYTES = 16;
const ELEMENT_BYTES = 16;
const BRANCH = 1;
const LEAF = 2;
/** Offsets in a meta page. */
const META = { pageSize: 24, root: 32, transaction: 64, end: 80 };
/** Bounds for a damaged file, which could contain a cycle or an arbitrary length. */
const MAX_DEPTH = 32;
const MAX_READ = 256;
const AFTER_ALL_KEYS = Buffer.of(0xff);

/** `value` is the file offset of the value or, in a branch page, of the child page. */
interface Element {
  key: Buffer;
  value: number;
  valueBytes: number;
}

class Bolt {
  private pageSize = 0;

  constructor(private readonly file: FileHandle) {}

  async bytes(position: number, length: number): Promise<Buffer> {
    const buffer = Buffer.alloc(Math.min(length, MAX_READ));
    await this.file.read(buffer, 0, buffer.length, position);
    return buffer;
  }

  /** Returns the last element of the bucket whose key is less than or equal to `key`. */
  async findFloor(bucket: string, key: Buffer): Promise<Element | undefined> {
    const entry = await this.floor(await this.root(), Buffer.from(bucket));
    if (!entry || String(entry.key) !== bucket) return undefined;
    const page = this.pageAt(await this.bytes(entry.value, 8), 0);
    // A small bucket is stored inline after its header, and has no page of its own.
    return this.floor(page || entry.value + HEADER_BYTES, key);
  }

  private pageAt(buffer: Buffer, offset: number): number {
    return Number(buffer.readBigUInt64LE(offset)) * this.pageSize;
  }

  private async root(): Promise<number> {
    const first = await this.bytes(0, META.end);
    this.pageSize = first.readUInt32LE(META.pageSize);
    const second = await this.bytes(this.pageSize, META.end);
    const isNewer = second.readBigUInt64LE(META.transaction) > first.readBigUInt64LE(META.transaction);
    return this.pageAt(isNewer ? second : first, META.root);
  }

  private async element(position: number, isLeaf: boolean): Promise<Element> {
    const element = await this.bytes(position, ELEMENT_BYTES);
    const start = position + element.readUInt32LE(isLeaf ? 4 : 0);
    const keyBytes = element.readUInt32LE(isLeaf ? 8 : 4);
    const key = await this.bytes(start, keyBytes);
    return { key, value: isLeaf ? start + keyBytes : this.pageAt(element, 8), valueBytes: element.readUInt32LE(12) };
  }

  private async floor(page: number, key: Buffer, depth = 0): Promise<Element | undefined> {
    const header = await this.bytes(page, HEADER_BYTES);
    const kind = header.readUInt16LE(8);
    if ((kind !== LEAF && kind !== BRANCH) || depth > MAX_DEPTH) return undefined;
    for (let i = header.readUInt16LE(10) - 1; i >= 0; i--) {
      const element = await this.element(page + HEADER_BYTES + i * ELEMENT_BYTES, kind === LEAF);
      if (element.key.compare(key) <= 0) return kind === LEAF ? element : this.floor(element.value, key, depth + 1);
    }
    return undefined;
  }
}

export interface Database {
  /**
   * The highest revision that still has a key. etcdutl adds `--bump-revision` to it. A compaction may have removed
   * later ones.
   */
  lastKeyRevision: number;
  /** The minor version of the file's format, such as 3.7. Files of 3.5 have none. */
  storageVersion?: string;
}

/** A damaged file reads as empty here, and etcdutl reports the damage later. */
export async function readDatabase(path: string): Promise<Database> {
  const file = await open(path);
  try {
    const bolt = new Bolt(file);
    const last = await bolt.findFloor("key", AFTER_ALL_KEYS);
    const entry = await bolt.findFloor("meta", Buffer.from("storageVersion"));
    const version =
      entry && String(entry.key) === "storageVersion" && (await bolt.bytes(entry.value, entry.valueBytes));
    return {
      lastKeyRevision: Number(last?.key.readBigUInt64BE() ?? 0),
      storageVersion: /^3\.\d+/.exec(String(version))?.[0],
    };
  } catch (error) {
    if (error instanceof RangeError) return { lastKeyRevision: 0 };
    throw error;
  } finally {
    await file.close();
  }
}
