/** The revisions that the shipper has seen and not shipped yet. */
import { LostError } from "../../etcd/watch.js";
import type { Seen } from "./follow.js";
import { encodeRevision, SEGMENT_MIB } from "./segment.js";
import type { Segment } from "./segment-name.js";

/** A segment is written once it has this size, without waiting for the interval. */
const SEGMENT_BYTES = 4 * 2 ** 20;
/** How much is buffered while the store is unavailable. Later changes wait in etcd. */
const MAX_BUFFERED_BYTES = 16 * 2 ** 20;

interface Buffered extends Pick<Seen, "revision" | "time" | "since"> {
  line: Buffer;
}

export class Backlog {
  bytes = 0;
  private readonly buffered: Buffered[] = [];

  get firstRevision(): number | undefined {
    return this.buffered[0]?.revision;
  }

  get fillsSegment(): boolean {
    return this.bytes >= SEGMENT_BYTES;
  }

  get isFull(): boolean {
    return this.bytes >= MAX_BUFFERED_BYTES;
  }

  /** Buffers a revision. If no replay could apply it, it is dropped, and the returned error says why. */
  add(seen: Seen): LostError | undefined {
    const { revision, time, since, changes } = seen;
    if (changes.length > 1 && new Set(changes.map(({ key }) => key.toString("latin1"))).size < changes.length)
      return new LostError(revision, `revision ${revision} changes one key twice, which cannot be replayed`);
    const line = encodeRevision(seen);
    if (line.length > SEGMENT_MIB * 2 ** 20 - 2 * SEGMENT_BYTES)
      return new LostError(revision, `revision ${revision} is too large for a segment`);
    this.buffered.push({ revision, time, since, line });
    this.bytes += line.length;
    return undefined;
  }

  /**
   * Returns the oldest revisions that are consecutive, fit in a segment, and were either all seen in time or all seen
   * late.
   */
  nextSegment(): { span: Omit<Segment, "key">; lines: Buffer[]; isAll: boolean } {
    const { revision: first = 0, since } = this.buffered[0] ?? {};
    const lines: Buffer[] = [];
    let bytes = 0;
    for (const each of this.buffered) {
      const isAlike = (each.since === undefined) === (since === undefined);
      if (each.revision !== first + lines.length || !isAlike || bytes >= SEGMENT_BYTES) break;
      lines.push(each.line);
      bytes += each.line.length;
    }
    const { revision: last = 0, time = 0 } = this.buffered[lines.length - 1] ?? {};
    return { span: { first, last, time, since }, lines, isAll: lines.length === this.buffered.length };
  }

  drop(count: number): void {
    for (const { line } of this.buffered.splice(0, count)) this.bytes -= line.length;
  }
}
