/** The revisions that the shipper has seen and not shipped yet. */
import { LostError } from "../../etcd/watch.js";
import type { Seen } from "./follow.js";
import { encodeRevision, SEGMENT_MIB } from "./segment.js";
import type { Segment } from "./segment-name.js";

/** A segment is written once it has this size, without waiting for the interval. */
const SEGMENT_BYTES = 4 * 2 ** 20;
/** While the store is away, this much is held. Later changes wait in etcd. */
const HELD_BYTES = 16 * 2 ** 20;

interface Held extends Pick<Seen, "revision" | "time" | "since"> {
  line: Buffer;
}

export class Backlog {
  bytes = 0;
  private readonly held: Held[] = [];

  get firstRevision(): number | undefined {
    return this.held[0]?.revision;
  }

  get fillsSegment(): boolean {
    return this.bytes >= SEGMENT_BYTES;
  }

  get isFull(): boolean {
    return this.bytes >= HELD_BYTES;
  }

  /** A revision that no replay could apply is not held. The result then says why. */
  add(seen: Seen): LostError | undefined {
    const { revision, time, since, changes } = seen;
    if (changes.length > 1 && new Set(changes.map(({ key }) => key.toString("latin1"))).size < changes.length)
      return new LostError(revision, `revision ${revision} changes one key twice, which cannot be replayed`);
    const line = encodeRevision(seen);
    if (line.length > SEGMENT_MIB * 2 ** 20 - 2 * SEGMENT_BYTES)
      return new LostError(revision, `revision ${revision} is too large for a segment`);
    this.held.push({ revision, time, since, line });
    this.bytes += line.length;
    return undefined;
  }

  /** The oldest revisions, as far as they follow each other, fit, and were all seen in time or all seen late. */
  nextSegment(): { span: Omit<Segment, "key">; lines: Buffer[]; isAll: boolean } {
    const { revision: first = 0, since } = this.held[0] ?? {};
    const lines: Buffer[] = [];
    let bytes = 0;
    for (const each of this.held) {
      const isAlike = (each.since === undefined) === (since === undefined);
      if (each.revision !== first + lines.length || !isAlike || bytes >= SEGMENT_BYTES) break;
      lines.push(each.line);
      bytes += each.line.length;
    }
    const { revision: last = 0, time = 0 } = this.held[lines.length - 1] ?? {};
    return { span: { first, last, time, since }, lines, isAll: lines.length === this.held.length };
  }

  drop(count: number): void {
    for (const { line } of this.held.splice(0, count)) this.bytes -= line.length;
  }
}
