/** A watch on all keys. One reply can contain millions of events, so they are decoded lazily. */
import protobuf from "protobufjs/light.js";
import { z } from "zod";
import type { Channel } from "./channel.js";
import { EtcdError } from "./errors.js";
import { id } from "./ids.js";

/** A change without a value is a deletion. `lease` is the lease's ID, in decimal. */
export interface Change {
  key: Buffer;
  value?: Buffer;
  lease?: string;
}

export interface Revision {
  revision: number;
  changes: Change[];
}

const count = z.coerce.number();
export const Header = z.object({ cluster_id: id, member_id: id, revision: count });
export type Header = z.infer<typeof Header>;

export interface WatchOptions {
  signal?: AbortSignal;
  /** Lets etcd split a large reply. etcd's time for that grows with the square of the events in one fragment. */
  inFragments?: boolean;
  /** A revision with more changes than this ends the watch with a `LostError`. */
  maxChanges?: number;
}

/** The watch cannot deliver the changes up to `revision`. */
export class LostError extends Error {
  constructor(
    readonly revision: number,
    cause: string,
  ) {
    super(cause);
  }
}

export class CompactedError extends LostError {
  constructor(revision: number) {
    super(revision, `the changes up to revision ${revision} were compacted before they were shipped`);
  }
}

const message = (fields: Record<string, [number, string]>): protobuf.IType => ({
  fields: Object.fromEntries(Object.entries(fields).map(([name, [id, type]]) => [name, { id, type }])),
});

/**
 * The fields of etcd's WatchResponse that are read here. The events are omitted, so that decoding a reply skips them.
 */
const TYPES = protobuf.Root.fromJSON({
  nested: {
    Header: message({ cluster_id: [1, "uint64"], member_id: [2, "uint64"], revision: [3, "int64"] }),
    Reply: message({
      header: [1, "Header"],
      canceled: [4, "bool"],
      compact_revision: [5, "int64"],
      cancel_reason: [6, "string"],
      fragment: [7, "bool"],
    }),
    KeyValue: message({ key: [1, "bytes"], mod_revision: [3, "int64"], value: [5, "bytes"], lease: [6, "int64"] }),
    Event: message({ is_deletion: [1, "bool"], kv: [2, "KeyValue"] }),
  },
});
const EVENTS_FIELD = 11;
const REPLY = TYPES.lookupType("Reply");
const EVENT = TYPES.lookupType("Event");
const AS_PLAIN = { longs: String, defaults: true };

const bytes = z.instanceof(Buffer);
const Reply = z.object({
  header: Header.nullable(),
  canceled: z.boolean(),
  cancel_reason: z.string(),
  compact_revision: count,
  fragment: z.boolean(),
});
const Event = z.object({
  is_deletion: z.boolean(),
  kv: z.object({ key: bytes, value: bytes, lease: z.string(), mod_revision: count }),
});

const EVERY_KEY = { key: Buffer.of(0), range_end: Buffer.of(0) };
/** A batch of revisions is yielded once it has this many changes. */
const BATCH_CHANGES = 5000;

function* decodeEvents(reply: Buffer): Generator<{ revision: number; change: Change }> {
  for (const reader = protobuf.Reader.create(reply); reader.pos < reader.len;) {
    const tag = reader.uint32();
    if (tag >>> 3 !== EVENTS_FIELD) {
      reader.skipType(tag & 7);
      continue;
    }
    const { is_deletion, kv } = Event.parse(EVENT.toObject(EVENT.decodeDelimited(reader), AS_PLAIN));
    const { key, value, lease, mod_revision: revision } = kv;
    yield { revision, change: is_deletion ? { key } : { key, value, lease: lease === "0" ? undefined : lease } };
  }
}

/** Groups a reply's events into revisions. `open` carries an unfinished revision from one fragment to the next. */
function* decodeBatches(
  reply: Buffer,
  isFragment: boolean,
  open: Revision[],
  maxChanges: number,
): Generator<Revision[]> {
  let batch = open.splice(0);
  let size = 0;
  for (const { revision, change } of decodeEvents(reply)) {
    const last = batch.at(-1);
    if (last?.revision !== revision) {
      if (size >= BATCH_CHANGES) {
        yield batch;
        batch = [];
        size = 0;
      }
      batch.push({ revision, changes: [change] });
    } else if (last.changes.push(change) > maxChanges) {
      yield batch.slice(0, -1);
      throw new LostError(revision, `revision ${revision} changes more than ${maxChanges} keys, too many to replay`);
    }
    size++;
  }
  if (isFragment) open.push(...batch.splice(-1));
  yield batch;
}

export interface Batch {
  /** A watch stays with one member, so this is the header of its first reply. */
  header: Header;
  /** Each revision is complete, even if etcd split it over several replies. */
  revisions: Revision[];
}

/** Yields the revisions from `from` on, as they arrive. */
export async function* watchAll(channel: Channel, from: number, options: WatchOptions): AsyncGenerator<Batch> {
  const { signal, inFragments = false, maxChanges = Infinity } = options;
  const request = { create_request: { ...EVERY_KEY, start_revision: from, fragment: inFragments } };
  const open: Revision[] = [];
  let header: Header | undefined;
  for await (const encoded of channel.encodedStream("Watch/Watch", request, signal)) {
    const reply = Reply.parse(REPLY.toObject(REPLY.decode(encoded), AS_PLAIN));
    if (reply.compact_revision > 0) throw new CompactedError(reply.compact_revision);
    header ??= reply.header ?? undefined;
    if (reply.canceled || !header) throw new EtcdError(`the watch was cancelled: ${reply.cancel_reason}`);
    for (const revisions of decodeBatches(encoded, reply.fragment, open, maxChanges)) yield { header, revisions };
  }
  throw new EtcdError("the member has ended the watch");
}
