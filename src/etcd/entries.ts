/**
 * The entries of etcd's Raft log that a replay writes. etcd applies an entry without the checks of its API, so an entry
 * can have any size and can change a key twice.
 */
import protobuf from "protobufjs/light.js";
import type { KeyRange } from "./keyspace.js";
import { message } from "./protobuf.js";
import { ROOT_CLAIMS } from "./token.js";
import type { Change } from "./watch.js";

/** `Request` is etcd's InternalRaftRequest. Its header is always the same, and is given already encoded. */
const TYPES = protobuf.Root.fromJSON({
  nested: {
    Header: message({ username: [2, "string"], revision: [3, "uint64"] }),
    Put: message({ key: [1, "bytes"], value: [2, "bytes"], lease: [3, "int64"] }),
    Deletion: message({ key: [1, "bytes"], end: [2, "bytes"] }),
    Operation: message({ put: [2, "Put"], deletion: [3, "Deletion"] }),
    Transaction: message({ operations: [2, "Operation", "repeated"] }),
    Grant: message({ ttl: [1, "int64"], lease: [2, "int64"] }),
    Revocation: message({ lease: [1, "int64"] }),
    Request: message({
      put: [4, "Put"],
      deletion: [5, "Deletion"],
      transaction: [6, "Transaction"],
      grant: [8, "Grant"],
      revocation: [9, "Revocation"],
      header: [100, "bytes"],
    }),
  },
});
const REQUEST = TYPES.lookupType("Request");
/** etcd checks an entry's permissions when it applies the entry, for the user in its header. */
const header = TYPES.lookupType("Header").encode(ROOT_CLAIMS).finish();

const encodeRequest = (request: object): Uint8Array => REQUEST.encode(Object.assign(request, { header })).finish();
const operation = (change: Change): object => (change.value ? { put: change } : { deletion: change });

/** etcd applies one change faster without a transaction around it. */
export const changeEntry = (change: Change): Uint8Array => encodeRequest(operation(change));

/** Protobuf merges messages that follow each other. So transactions can be concatenated, and are then one entry. */
export const transactionEntry = (changes: Change[]): Uint8Array =>
  encodeRequest({ transaction: { operations: changes.map(operation) } });

/** A transaction that deletes every key in the range. */
export const rangeDeletionEntry = (range: KeyRange): Uint8Array =>
  encodeRequest({ transaction: { operations: [{ deletion: range }] } });

/** The entry has no effect if the lease exists. */
export const grantEntry = (lease: string, ttl: number): Uint8Array => encodeRequest({ grant: { lease, ttl } });

export const revocationEntry = (lease: string): Uint8Array => encodeRequest({ revocation: { lease } });
