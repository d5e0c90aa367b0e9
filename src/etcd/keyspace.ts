/** Keys and leases: a continuous backup and a replay read them. */
import { z } from "zod";
import type { Channel } from "./channel.js";
import { etcdServices } from "./services.js";
import { Header } from "./watch.js";

const count = z.coerce.number();
const Reply = z.object({ header: Header });
const Lease = z.object({ grantedTTL: count });

const Counted = z.object({ responses: z.tuple([z.object({ response_range: z.object({ count }) })]) });

/** The keys from `key` up to `end`, which is not included. */
export interface KeyRange {
  key: Buffer;
  end: Buffer;
}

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

  /**
   * Counts keys through the Raft log, where a token that quorate signed may read them. The deletion is never carried
   * out, but makes etcd treat the transaction as a write.
   */
  async count({ key, end }: KeyRange): Promise<number> {
    const success = [{ request_range: { key, range_end: end, count_only: true } }];
    const reply = await etcdServices(this.channel).kv.txn({ success, failure: [{ request_delete_range: { key } }] });
    return Counted.parse(reply).responses[0].response_range.count;
  }

  /** Returns the TTL that a lease was granted with, in seconds, or undefined if the lease no longer exists. */
  async timeToLive(ID: string): Promise<number | undefined> {
    return Lease.parse(await etcdServices(this.channel).lease.leaseTimeToLive({ ID })).grantedTTL || undefined;
  }
}
