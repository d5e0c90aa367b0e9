/** Keys and leases: a continuous backup reads them, and a restore writes them back. */
import { z } from "zod";
import type { Channel } from "./channel.js";
import { etcdServices } from "./services.js";
import { Header, watchAll, type Batch, type Change, type WatchOptions } from "./watch.js";

const count = z.coerce.number();
const bytes = z.instanceof(Buffer);
const Reply = z.object({ header: Header });
const Leases = z.object({ leases: z.array(z.object({ ID: z.string() })) });
const Lease = z.object({ grantedTTL: count, keys: z.array(bytes) });
const Renewal = z.object({ ID: z.string(), TTL: count });

/** One revision can delete millions of keys. */
const APPLY_MS = 300_000;

export class Keyspace {
  constructor(private readonly channel: Channel) {}

  /**
   * Returns the member's response header after a linearizable read. It reads no key, because a token that quorate
   * signed cannot read keys.
   */
  async header(): Promise<Header> {
    await etcdServices(this.channel).cluster.memberList({ linearizable: true });
    return Reply.parse(await etcdServices(this.channel).maintenance.status()).header;
  }

  watch(from: number, options: WatchOptions = {}): AsyncGenerator<Batch> {
    return watchAll(this.channel, from, options);
  }

  /** Applies the changes in one transaction, and returns the resulting revision. */
  async apply(changes: Change[]): Promise<number> {
    const success = changes.map((change) =>
      change.value ? { request_put: change } : { request_delete_range: { key: change.key } },
    );
    return Reply.parse(await etcdServices(this.channel, APPLY_MS).kv.txn({ success })).header.revision;
  }

  async leases(): Promise<string[]> {
    return Leases.parse(await etcdServices(this.channel).lease.leaseLeases()).leases.map(({ ID }) => ID);
  }

  /** Returns the TTL that a lease was granted with, in seconds, or undefined if the lease no longer exists. */
  async timeToLive(ID: string): Promise<number | undefined> {
    return Lease.parse(await etcdServices(this.channel).lease.leaseTimeToLive({ ID })).grantedTTL || undefined;
  }

  async hasKeys(ID: string): Promise<boolean> {
    return Lease.parse(await etcdServices(this.channel).lease.leaseTimeToLive({ ID, keys: true })).keys.length > 0;
  }

  async grant(ID: string, TTL: number): Promise<void> {
    await etcdServices(this.channel).lease.leaseGrant({ ID, TTL });
  }

  async revoke(ID: string): Promise<void> {
    await etcdServices(this.channel).lease.leaseRevoke({ ID });
  }

  /** Renews the leases, and returns the new TTL of each in seconds. */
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
