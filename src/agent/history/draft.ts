/** A revision whose changes are still arriving. They are encoded at once, since millions would not fit in memory as objects. */
/// <reference lib="es2024.arraybuffer" />
import { LostError, type Change } from "../../etcd/watch.js";
import { encodeChange, LINE_END, lineStart, type Shipped } from "./line.js";
import { MAX_LINE_MIB, SEGMENT_BYTES } from "./segment.js";

/** Longer text is moved into a buffer, which is outside V8's limited heap. */
const TEXT_LENGTH = 2 ** 16;

export interface Stamp extends Pick<Shipped, "revision" | "time"> {
  /** Set if the revision was seen late. It was written at some time after this one. */
  since?: number;
}

/** A whole revision, ready to be shipped. */
export interface Seen extends Stamp {
  keys: number;
  leases: string[];
  /** The revision's line, in pieces. */
  line: Buffer[];
}

export class Draft {
  leases?: Set<string>;
  private keys = 0;
  private bytes = 0;
  private readonly pieces: Buffer[] = [];
  /** Has the pieces beyond the usual size of a segment. */
  private overflow?: ArrayBuffer;
  private text = "";

  constructor(readonly stamp: Stamp) {}

  /** Throws a `LostError` if the revision no longer fits in a segment. */
  add(changes: Change[]): void {
    for (const change of changes) {
      if (this.keys++ > 0) this.text += ",";
      if (change.lease) (this.leases ??= new Set()).add(change.lease);
      encodeChange(change, (text) => this.write(text));
    }
  }

  /** `ttls` has each of this revision's leases that still existed. */
  finish(ttls: Map<string, number | undefined>): Seen {
    const { keys, pieces, text } = this;
    const { revision, time, since } = this.stamp;
    const leases = [...(this.leases ?? [])];
    const known: Shipped["leases"] = {};
    for (const lease of leases) known[lease] = ttls.get(lease) ?? null;
    const start = lineStart({ revision, time, leases: known });
    const line =
      pieces.length > 0
        ? [Buffer.from(start), ...pieces, Buffer.from(text + LINE_END)]
        : [Buffer.from(start + text + LINE_END, "latin1")];
    return { revision, time, since, keys, leases, line };
  }

  private write(text: string): void {
    this.text += text;
    if (this.text.length < TEXT_LENGTH) return;
    this.bytes += this.text.length;
    const { revision } = this.stamp;
    if (this.bytes > MAX_LINE_MIB * 2 ** 20)
      throw new LostError(revision, `revision ${revision} has more than ${MAX_LINE_MIB} MiB, too much for a segment`);
    const piece = this.allocate(this.text.length);
    piece.write(this.text, "latin1");
    this.pieces.push(piece);
    this.text = "";
  }

  private allocate(length: number): Buffer {
    if (this.bytes < SEGMENT_BYTES) return Buffer.allocUnsafe(length);
    this.overflow ??= new ArrayBuffer(0, { maxByteLength: MAX_LINE_MIB * 2 ** 20 });
    const start = this.overflow.byteLength;
    this.overflow.resize(start + length);
    return Buffer.from(this.overflow, start, length);
  }
}

/**
 * Gives the memory of very long lines back to the system, which a garbage collection would not do. A listing of the
 * history needs as much again, in the same Pod.
 */
export function freeLines(lines: Buffer[]): void {
  for (const { buffer } of lines.filter(({ length }) => length >= TEXT_LENGTH))
    if (buffer instanceof ArrayBuffer && buffer.resizable) buffer.resize(0);
}
