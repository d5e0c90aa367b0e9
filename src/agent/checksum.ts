import { createHash } from "node:crypto";

/** etcd ends a snapshot with the SHA-256 of all before it. */
const TRAILER_BYTES = 32;
const HEAD_BYTES = 20;
const BOLT_MAGIC = 0xed0cdaed;

/** Follows a snapshot as it streams by. */
export class Checksum {
  size = 0;
  private readonly body = createHash("sha256");
  private head = Buffer.alloc(0);
  private tail = Buffer.alloc(0);

  /** Of the whole file. */
  get sha256(): string {
    return this.body.copy().update(this.tail).digest("hex");
  }

  add(chunk: Buffer): void {
    if (this.size < HEAD_BYTES) this.head = Buffer.concat([this.head, chunk.subarray(0, HEAD_BYTES)]);
    this.size += chunk.length;
    const held = Buffer.concat([this.tail, chunk.subarray(-TRAILER_BYTES)]);
    this.body.update(held.subarray(0, -TRAILER_BYTES)).update(chunk.subarray(0, -TRAILER_BYTES));
    this.tail = held.subarray(-TRAILER_BYTES);
  }

  /** Passes the chunks on, and throws at their end unless they are a whole snapshot. */
  async *verifying(source: AsyncIterable<Buffer>, needsTrailer = true): AsyncGenerator<Buffer> {
    for await (const chunk of source) {
      this.add(chunk);
      yield chunk;
    }
    if (this.head.length < HEAD_BYTES || this.head.readUInt32LE(HEAD_BYTES - 4) !== BOLT_MAGIC)
      throw new Error(`its ${this.size} bytes are no etcd snapshot`);
    if (!needsTrailer) return;
    if (this.size % 512 !== TRAILER_BYTES)
      throw new Error(
        `it ends after ${this.size} bytes without a checksum, so it was cut short, or is a copy of member/snap/db and needs skipHashCheck`,
      );
    if (!this.body.copy().digest().equals(this.tail))
      throw new Error("it is damaged: its checksum does not match its content");
  }
}
