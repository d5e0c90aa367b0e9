import { z } from "zod";
import { Accounts } from "./accounts.js";
import type { Answer, EtcdMember } from "./answers.js";
import { Channel } from "./channel.js";
import type { Endpoint } from "./endpoint.js";
import { EtcdError } from "./errors.js";
import { GuardedKeys } from "./guarded-keys.js";
import { id, toDecimal, toHex } from "./ids.js";
import { Keyspace } from "./keyspace.js";
import { etcdServices, type EtcdServices } from "./services.js";

const urls = z.array(z.string());
const count = z.coerce.number();
const StatusReply = z.object({
  header: z.object({ cluster_id: id, member_id: id, revision: count }),
  version: z.string(),
  dbSize: count,
  dbSizeInUse: count,
  leader: id,
  raftTerm: count,
  raftAppliedIndex: count,
  errors: z.array(z.string()),
});
const ListReply = z.object({
  members: z.array(z.object({ ID: id, name: z.string(), peerURLs: urls, clientURLs: urls, isLearner: z.boolean() })),
});
const SnapshotReply = z.object({ blob: z.instanceof(Buffer) });
const HashReply = z.object({ header: z.object({ revision: count }), hash: z.number(), compact_revision: count });

export type EtcdStatus = Omit<Answer, "isLinearizable" | "etcdMembers">;
export interface Hash {
  hash: number;
  revision: number;
  compactRevision: number;
}

/** The deadline of a compaction or defragmentation. etcd finishes the work even after the call has timed out. */
const SLOW_MS = 30_000;
const ALARMS = { NOSPACE: "Nospace", CORRUPT: "Corrupt" } as const;
/** Computing a hash reads the whole database. */
export const HASH_MS = 60_000;

function parseAlarms(errors: string[]): Answer["alarms"] {
  return errors.flatMap((text) => {
    const alarm = /alarm:\s*(\w+)/.exec(text)?.[1];
    return alarm ? [{ memberID: toHex(/memberID:\s*(\d+)/.exec(text)?.[1] ?? "0"), alarm }] : [];
  });
}

/** A client for exactly one member. Every call has a deadline, and none is retried. */
export class MemberClient {
  private readonly channel: Channel;

  constructor(readonly endpoint: Endpoint) {
    this.channel = new Channel(endpoint);
  }

  async status(ms: number): Promise<EtcdStatus> {
    const reply = StatusReply.parse(await this.services(ms).maintenance.status());
    return {
      kind: "Answer",
      clusterID: reply.header.cluster_id,
      memberID: reply.header.member_id,
      leaderID: reply.leader === "0" ? undefined : reply.leader,
      term: reply.raftTerm,
      appliedIndex: reply.raftAppliedIndex,
      revision: reply.header.revision,
      version: reply.version,
      dbSize: reply.dbSize,
      dbSizeInUse: reply.dbSizeInUse,
      alarms: parseAlarms(reply.errors),
    };
  }

  async list(linearizable: boolean, ms: number): Promise<EtcdMember[]> {
    const reply = ListReply.parse(await this.services(ms).cluster.memberList({ linearizable }));
    return reply.members.map(({ ID, ...rest }) => ({ id: ID, ...rest }));
  }

  /** The cheapest call that needs a user's permissions. Unlike AuthStatus, it writes nothing to the Raft log. */
  async countKey(ms: number): Promise<void> {
    await this.services(ms).kv.range({ key: Buffer.of(0), serializable: true, count_only: true });
  }

  async addLearner(...peerURLs: string[]): Promise<void> {
    await this.services().cluster.memberAdd({ peerURLs, isLearner: true });
  }

  async promote(member: string): Promise<void> {
    await this.services().cluster.memberPromote({ ID: toDecimal(member) });
  }

  async updatePeerURL(member: string, ...peerURLs: string[]): Promise<void> {
    await this.services().cluster.memberUpdate({ ID: toDecimal(member), peerURLs });
  }

  async remove(member: string): Promise<void> {
    await this.services().cluster.memberRemove({ ID: toDecimal(member) });
  }

  async moveLeader(to: string): Promise<void> {
    await this.services().maintenance.moveLeader({ targetID: toDecimal(to) });
  }

  /**
   * Revision 0 means the member's current revision. The member serves no read or write while HashKV runs, which takes
   * many seconds if the database must come from the disk. Hash reads the same pages and blocks nothing, so it goes
   * first, to bring them into the page cache.
   */
  async hash(revision: number): Promise<Hash> {
    const { maintenance } = this.services(HASH_MS);
    await maintenance.hash();
    const reply = HashReply.parse(await maintenance.hashKV({ revision }));
    return { hash: reply.hash, revision: revision || reply.header.revision, compactRevision: reply.compact_revision };
  }

  async compact(revision: number, ms = SLOW_MS): Promise<void> {
    await this.services(ms).kv.compact({ revision, physical: true });
  }

  async defragment(ms = SLOW_MS): Promise<void> {
    await this.services(ms).maintenance.defragment();
  }

  async clearAlarm(member: string, alarm: "NOSPACE" | "CORRUPT"): Promise<void> {
    const request = { action: "Deactivate", memberID: toDecimal(member), alarm: ALARMS[alarm] } as const;
    await this.services().maintenance.alarm(request);
  }

  /** Appends an entry that changes nothing to the Raft log: listing the alarms goes through Raft. */
  async wakeUp(): Promise<void> {
    await this.services().maintenance.alarm({ action: "Get" });
  }

  /** Streams the whole database, followed by its checksum, with backpressure. */
  async *snapshot(): AsyncGenerator<Buffer> {
    try {
      for await (const message of this.channel.stream("Maintenance/Snapshot", {}))
        yield SnapshotReply.parse(message).blob;
    } catch (error) {
      throw new EtcdError(`the snapshot from ${this.endpoint.name} broke off: ${new EtcdError(error).message}`);
    }
  }

  get accounts(): Accounts {
    return new Accounts(this.services().auth);
  }

  get keys(): GuardedKeys {
    return new GuardedKeys(this.services().kv);
  }

  get keyspace(): Keyspace {
    return new Keyspace(this.channel);
  }

  /** Enables a downgrade to the given minor version. Without a version, it cancels the downgrade. */
  async downgrade(minor?: number): Promise<void> {
    const request =
      minor === undefined ? ({ action: "Cancel" } as const) : ({ action: "Enable", version: `3.${minor}.0` } as const);
    await this.services().maintenance.downgrade(request);
  }

  /** Disconnects as soon as no call is in flight. */
  release(): void {
    this.channel.release();
  }

  /** Makes the next call open a new connection. Calls in flight finish on the old one. */
  close(): void {
    this.channel.close();
  }

  private services(ms?: number): EtcdServices {
    return etcdServices(this.channel, ms);
  }
}
