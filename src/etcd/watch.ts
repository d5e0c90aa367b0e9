/** A watch on all keys. One revision can have millions of changes, so they are passed on as they arrive. */
import protobuf from "protobufjs/light.js";
import { z } from "zod";
import { CHANGE_MS } from "./channel.js";
import type { MethodName } from "./connection.js";
import { EtcdError } from "./errors.js";
import { id } from "./ids.js";
import { message } from "./protobuf.js";
import { END_OF_REPLY, type WatchConnection } from "./watch-connection.js";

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
  signal: AbortSignal;
  /** Lets etcd split a large reply. etcd's time for that grows with the square of the events in one fragment. */
  inFragments?: boolean;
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

/** The fields of etcd's messages that are used here. */
const TYPES = protobuf.Root.fromJSON({
  nested: {
    Header: message({ cluster_id: [1, "uint64"], member_id: [2, "uint64"], revision: [3, "int64"] }),
    AnyReply: message({ header: [1, "Header"] }),
    MemberListRequest: message({ linearizable: [1, "bool"] }),
    Creation: message({
      key: [1, "bytes"],
      range_end: [2, "bytes"],
      start_revision: [3, "int64"],
      fragment: [8, "bool"],
    }),
    WatchRequest: message({ create_request: [1, "Creation"] }),
    WatchState: message({
      canceled: [4, "bool"],
      compact_revision: [5, "int64"],
      cancel_reason: [6, "string"],
      fragment: [7, "bool"],
    }),
    KeyValue: message({ key: [1, "bytes"], mod_revision: [3, "int64"], value: [5, "bytes"], lease: [6, "int64"] }),
    Event: message({ is_deletion: [1, "bool"], kv: [2, "KeyValue"] }),
    WatchEvent: message({ event: [11, "Event"] }),
  },
});
const FIELDS = { header: 1, events: 11 };
const WATCH_EVENT = TYPES.lookupType("WatchEvent");

const fieldNumber = (field: Buffer): number => (field[0] ?? 0) >>> 3;
const encode = (type: string, value: object): Uint8Array => TYPES.lookupType(type).encode(value).finish();

function decode<T>(name: string, fields: Buffer[], shape: z.ZodType<T>): T {
  const type = TYPES.lookupType(name);
  return shape.parse(type.toObject(type.decode(Buffer.concat(fields)), { longs: String, defaults: true }));
}

const decodeHeader = (fields: Buffer[]): Header => decode("AnyReply", fields, z.object({ header: Header })).header;

const WatchState = z.object({
  canceled: z.boolean(),
  cancel_reason: z.string(),
  compact_revision: count,
  fragment: z.boolean(),
});

const long = z.object({ low: z.number(), high: z.number(), unsigned: z.boolean() });
/** An event is not converted with `toObject`, which would take longer than decoding it. */
const WatchEvent = z.compile(
  z.object({
    event: z.object({
      is_deletion: z.boolean(),
      kv: z.object({
        key: z.instanceof(Buffer),
        // The default of protobufjs is an empty array.
        value: z.union([z.instanceof(Buffer), z.tuple([])]),
        lease: long,
        mod_revision: long,
      }),
    }),
  }),
);

const toBigInt = ({ high, low }: protobuf.Long): bigint => (BigInt(high) << 32n) + BigInt(low >>> 0);

/** Adds an event to the last revision, or starts the next one. */
function addEvent(revisions: Revision[], field: Buffer): void {
  const { is_deletion, kv } = WatchEvent.parse(WATCH_EVENT.decode(field)).event;
  const revision = kv.mod_revision.high * 2 ** 32 + (kv.mod_revision.low >>> 0);
  const { key } = kv;
  const value = Array.isArray(kv.value) ? Buffer.of() : kv.value;
  const lease = kv.lease.low || kv.lease.high ? String(toBigInt(kv.lease)) : undefined;
  const change = is_deletion ? { key } : { key, value, lease };
  const last = revisions.at(-1);
  if (last?.revision === revision) last.changes.push(change);
  else revisions.push({ revision, changes: [change] });
}

/** Returns whether the next reply continues this one, whose fields these are. Throws if etcd has ended the watch. */
function isContinued(fields: Buffer[]): boolean {
  if (fields.length === 0) return false;
  const state = decode("WatchState", fields, WatchState);
  if (state.compact_revision > 0) throw new CompactedError(state.compact_revision);
  if (state.canceled) throw new EtcdError(`the watch was cancelled: ${state.cancel_reason}`);
  return state.fragment;
}

export interface Batch {
  /** A watch stays with one member, so this is the header of its first reply. */
  header: Header;
  /** The first can have more changes of the last revision of an earlier batch. */
  revisions: Revision[];
  /** Whether the last revision so far is known to have all of its changes. */
  isComplete: boolean;
}

const EVERY_KEY = { key: Buffer.of(0), range_end: Buffer.of(0) };

/** Yields the changes from the revision `from` on, as they arrive. */
export async function* watchAll(
  connection: WatchConnection,
  from: number,
  options: WatchOptions,
): AsyncGenerator<Batch> {
  const { signal, inFragments: fragment = false } = options;
  const request = encode("WatchRequest", { create_request: { ...EVERY_KEY, start_revision: from, fragment } });
  const state: Buffer[] = [];
  let header: Header | undefined;
  let isComplete = false;
  for await (const fields of connection.call("Watch/Watch", request, signal)) {
    const revisions: Revision[] = [];
    for (const field of fields) {
      // A reply that has a state may end the watch, and the changes before it must not be lost.
      if (header && state.length > 0 && field === END_OF_REPLY)
        yield { header, revisions: revisions.splice(0), isComplete };
      if (field === END_OF_REPLY) isComplete = !isContinued(state.splice(0));
      else if (fieldNumber(field) === FIELDS.header) header ??= decodeHeader([field]);
      else if (fieldNumber(field) !== FIELDS.events) state.push(field);
      else {
        addEvent(revisions, field);
        isComplete = false;
      }
    }
    if (header) yield { header, revisions, isComplete };
  }
  throw new EtcdError("the member has ended the watch");
}

async function callForHeader(connection: WatchConnection, method: MethodName, request: Uint8Array): Promise<Buffer[]> {
  const header: Buffer[] = [];
  for await (const fields of connection.call(method, request, AbortSignal.timeout(CHANGE_MS)))
    header.push(...fields.filter((field) => fieldNumber(field) === FIELDS.header));
  return header;
}

/** Like `Keyspace.header`, from the member that serves this connection's watch. */
export async function linearizableHeader(connection: WatchConnection): Promise<Header> {
  await callForHeader(connection, "Cluster/MemberList", encode("MemberListRequest", { linearizable: true }));
  return decodeHeader(await callForHeader(connection, "Maintenance/Status", Buffer.of()));
}
