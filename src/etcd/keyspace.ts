/** The keys and their leases, as a continuous backup reads them and a restore writes them again. */
import { z } from "zod";
import { CHANGE_MS, type Channel } from "./channel.js";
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

  /** How the member stands after a read through the quorum. It reads no key, which a token of our own making cannot. */
  async header(): Promise<Header> {
    await this.channel.call("Cluster/MemberList", { linearizable: true }, CHANGE_MS);
    return Reply.parse(await this.channel.call("Maintenance/Status", {}, CHANGE_MS)).header;
  }

  watch(from: number, options: WatchOptions = {}): AsyncGenerator<Batch> {
    return watchAll(this.channel, from, options);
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
