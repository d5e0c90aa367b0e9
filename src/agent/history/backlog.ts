/** The revisions that the shipper has seen and not shipped yet, grouped into the segments that they will be written as. */
import { freeLines, type Seen } from "./draft.js";
import { SEGMENT_BYTES } from "./segment.js";
import type { Segment } from "./segment-name.js";

/** How much is buffered while the store is unavailable. Later changes wait in etcd. */
const MAX_BUFFERED_BYTES = 16 * 2 ** 20;

export interface Unshipped {
  span: Required<Pick<Segment, "first" | "last" | "time" | "keys" | "leases" | "bytes">> & Pick<Segment, "since">;
  lines: Buffer[];
}

export class Backlog {
  bytes = 0;
  private readonly segments: Unshipped[] = [];
  /** The last segment, for as long as it takes more revisions, and the leases that it uses. */
  private open?: Unshipped & { leases: Set<string> };

  get firstRevision(): number | undefined {
    return this.segments[0]?.span.first;
  }

  /** Whether a segment takes no more revisions, so that there is no reason to wait for the interval. */
  get hasClosedSegment(): boolean {
    return this.segments.length > (this.open ? 1 : 0);
  }

  get isFull(): boolean {
    return this.bytes >= MAX_BUFFERED_BYTES;
  }

  /** A segment's revisions are consecutive, and were either all seen in time or all seen late. */
  add({ revision, time, since, keys, leases, line }: Seen): void {
    let { open } = this;
    if (open?.span.last !== revision - 1 || (open.span.since === undefined) !== (since === undefined)) {
      const span = { first: revision, last: revision, time, since, keys: 0, leases: 0, bytes: 0 };
      open = { span, lines: [], leases: new Set() };
      this.segments.push(open);
    }
    const { span } = open;
    for (const lease of leases) open.leases.add(lease);
    span.last = revision;
    span.time = time;
    span.keys += keys;
    span.leases = open.leases.size;
    for (const piece of line) {
      open.lines.push(piece);
      span.bytes += piece.length;
      this.bytes += piece.length;
    }
    this.open = span.bytes < SEGMENT_BYTES ? open : undefined;
  }

  /** Later revisions go into a new segment. */
  closeSegment(): void {
    this.open = undefined;
  }

  /** Oldest first. */
  closedSegments(): Unshipped[] {
    return this.segments.filter((segment) => segment !== this.open);
  }

  dropOldest(): void {
    const oldest = this.segments.shift();
    this.bytes -= oldest?.span.bytes ?? 0;
    freeLines(oldest?.lines ?? []);
  }
}
