/** The keys and their leases, as a continuous backup reads them and a restore writes them again. */
import { z } from "zod";
import { CHANGE_MS, type Channel } from "./channel.js";
import { EtcdError } from "./errors.js";
import { id } from "./ids.js";

/** Without a value it is a deletion. A lease goes by its ID, in decimal. */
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
const bytes = z.instanceof(Buffer);
const Header = z.object({ cluster_id: id, member_id: id, revision: count });
const Reply = z.object({ header: Header });
const Event = z.object({
  type: z.enum(["Put", "Delete"]),
  kv: z.object({ key: bytes, value: bytes, lease: z.string(), mod_revision: count }),
});
const WatchReply = z.object({
  canceled: z.boolean(),
  cancel_reason: z.string(),
  compact_revision: count,
  fragment: z.boolean(),
  events: z.array(Event),
});
const Leases = z.object({ leases: z.array(z.object({ ID: z.string() })) });
const Lease = z.object({ grantedTTL: count, keys: z.array(bytes) });
const Renewal = z.object({ ID: z.string(), TTL: count });

export type Header = z.infer<typeof Header>;

const EVERY_KEY = { key: Buffer.of(0), range_end: Buffer.of(0) };
/** One revision can delete millions of keys. */
const APPLY_MS = 300_000;

/** etcd no longer has the changes up to that revision. */
export class CompactedError extends Error {
  constructor(readonly revision: number) {
    super(`etcd has compacted its history up to revision ${revision}`);
  }
}

function addTo(revisions: Revision[], { type, kv }: z.infer<typeof Event>): void {
  const { key, value, lease, mod_revision: revision } = kv;
  const change = type === "Delete" ? { key } : { key, value, lease: lease === "0" ? undefined : lease };
  const last = revisions.at(-1);
  if (last?.revision === revision) last.changes.push(change);
  else revisions.push({ revision, changes: [change] });
}

export class Keyspace {
  constructor(private readonly channel: Channel) {}

  /** How the member stands after a read through the quorum. It reads no key, which a token of our own making cannot. */
  async header(): Promise<Header> {
    await this.channel.call("Cluster/MemberList", { linearizable: true }, CHANGE_MS);
    return Reply.parse(await this.channel.call("Maintenance/Status", {}, CHANGE_MS)).header;
  }

  /**
   * The revisions from that one on, as they come. etcd may split a large one over replies, and here each is whole.
   * A watch stays with one member, so the header is that of the first reply.
   */
  async *watch(from: number, signal?: AbortSignal): AsyncGenerator<{ header: Header; revisions: Revision[] }> {
    const request = { create_request: { ...EVERY_KEY, start_revision: from, fragment: true } };
    let header: Header | undefined;
    let open: Revision[] = [];
    for await (const message of this.channel.stream("Watch/Watch", [request], signal)) {
      header ??= Reply.parse(message).header;
      const reply = WatchReply.parse(message);
      if (reply.compact_revision > 0) throw new CompactedError(reply.compact_revision);
      if (reply.canceled) throw new EtcdError(`the watch was cancelled: ${reply.cancel_reason}`);
      const revisions = open;
      for (const event of reply.events) addTo(revisions, event);
      open = reply.fragment ? revisions.splice(-1) : [];
      yield { header, revisions };
    }
    throw new EtcdError("the member has ended the watch");
  }

  /** Makes the changes in one transaction, and gives the revision that the store is at then. */
  async apply(changes: Change[]): Promise<number> {
    const success = changes.map((change) =>
      change.value ? { request_put: change } : { request_delete_range: { key: change.key } },
    );
    return Reply.parse(await this.channel.call("KV/Txn", { success }, APPLY_MS)).header.revision;
  }

  async leases(): Promise<string[]> {
    return Leases.parse(await this.channel.call("Lease/LeaseLeases", {}, CHANGE_MS)).leases.map(({ ID }) => ID);
  }

  /** The seconds that a lease was granted for. Undefined if it is gone. */
  async timeToLive(ID: string): Promise<number | undefined> {
    return Lease.parse(await this.channel.call("Lease/LeaseTimeToLive", { ID }, CHANGE_MS)).grantedTTL || undefined;
  }

  async hasKeys(ID: string): Promise<boolean> {
    return Lease.parse(await this.channel.call("Lease/LeaseTimeToLive", { ID, keys: true }, CHANGE_MS)).keys.length > 0;
  }

  async grant(ID: string, TTL: number): Promise<void> {
    await this.channel.call("Lease/LeaseGrant", { ID, TTL }, CHANGE_MS);
  }

  async revoke(ID: string): Promise<void> {
    await this.channel.call("Lease/LeaseRevoke", { ID }, CHANGE_MS);
  }

  /** Gives the seconds that each lease has from now on. */
  async renew(leases: string[]): Promise<Map<string, number>> {
    const renewed = new Map<string, number>();
    const requests = leases.map((ID) => ({ ID }));
    for await (const message of this.channel.stream("Lease/LeaseKeepAlive", requests, AbortSignal.timeout(APPLY_MS))) {
      const { ID, TTL } = Renewal.parse(message);
      if (renewed.set(ID, TTL).size === leases.length) break;
    }
    return renewed;
  }
}
