import { z } from "zod";
import { Accounts } from "./accounts.js";
import type { Answer, EtcdMember } from "./answers.js";
import { CHANGE_MS, Channel } from "./channel.js";
import type { Endpoint } from "./endpoint.js";
import { EtcdError } from "./errors.js";
import { id, toDecimal, toHex } from "./ids.js";
import { Keyspace } from "./keyspace.js";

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

/** etcd finishes these even after the call has given up, and no pass should stand still for longer. */
const SLOW_MS = 30_000;
const ALARMS = { NOSPACE: "Nospace", CORRUPT: "Corrupt" } as const;
/** A hash reads the whole database. */
export const HASH_MS = 60_000;

function alarmsIn(errors: string[]): Answer["alarms"] {
  return errors.flatMap((text) => {
    const alarm = /alarm:\s*(\w+)/.exec(text)?.[1];
    return alarm ? [{ memberID: toHex(/memberID:\s*(\d+)/.exec(text)?.[1] ?? "0"), alarm }] : [];
  });
}

/** Talks to exactly one member. Every call has a deadline, and none is retried. */
export class MemberClient {
  private readonly channel: Channel;

  constructor(readonly endpoint: Endpoint) {
    this.channel = new Channel(endpoint);
  }

  async status(ms: number): Promise<EtcdStatus> {
    const reply = StatusReply.parse(await this.channel.call("Maintenance/Status", {}, ms));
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
      alarms: alarmsIn(reply.errors),
    };
  }

  async list(linearizable: boolean, ms: number): Promise<EtcdMember[]> {
    const reply = ListReply.parse(await this.channel.call("Cluster/MemberList", { linearizable }, ms));
    return reply.members.map(({ ID, ...rest }) => ({ id: ID, ...rest }));
  }

  /** The least that takes a user's rights. Unlike asking whether authentication is on, it writes nothing to the log. */
  async countKey(ms: number): Promise<void> {
    await this.channel.call("KV/Range", { key: Buffer.of(0), serializable: true, count_only: true }, ms);
  }

  async addLearner(peerURL: string): Promise<void> {
    await this.channel.call("Cluster/MemberAdd", { peerURLs: [peerURL], isLearner: true }, CHANGE_MS);
  }

  async promote(member: string): Promise<void> {
    await this.channel.call("Cluster/MemberPromote", { ID: toDecimal(member) }, CHANGE_MS);
  }

  async updatePeerURL(member: string, peerURL: string): Promise<void> {
    await this.channel.call("Cluster/MemberUpdate", { ID: toDecimal(member), peerURLs: [peerURL] }, CHANGE_MS);
  }

  async remove(member: string): Promise<void> {
    await this.channel.call("Cluster/MemberRemove", { ID: toDecimal(member) }, CHANGE_MS);
  }

  async moveLeader(to: string): Promise<void> {
    await this.channel.call("Maintenance/MoveLeader", { targetID: toDecimal(to) }, CHANGE_MS);
  }

  /** Revision 0 is whichever the member is at. */
  async hash(revision: number): Promise<Hash> {
    const reply = HashReply.parse(await this.channel.call("Maintenance/HashKV", { revision }, HASH_MS));
    return { hash: reply.hash, revision: revision || reply.header.revision, compactRevision: reply.compact_revision };
  }

  async compact(revision: number): Promise<void> {
    await this.channel.call("KV/Compact", { revision, physical: true }, SLOW_MS);
  }

  async defragment(): Promise<void> {
    await this.channel.call("Maintenance/Defragment", {}, SLOW_MS);
  }

  async clearAlarm(member: string, alarm: "NOSPACE" | "CORRUPT"): Promise<void> {
    const request = { action: "Deactivate", memberID: toDecimal(member), alarm: ALARMS[alarm] } as const;
    await this.channel.call("Maintenance/Alarm", request, CHANGE_MS);
  }

  /** Puts an entry that changes nothing into the log: listing the alarms goes through Raft. */
  async wakeUp(): Promise<void> {
    await this.channel.call("Maintenance/Alarm", { action: "Get" }, CHANGE_MS);
  }

  /** The whole database and its checksum. It is read no faster than it is taken. */
  async *snapshot(): AsyncGenerator<Buffer> {
    try {
      for await (const message of this.channel.stream("Maintenance/Snapshot", {}))
        yield SnapshotReply.parse(message).blob;
    } catch (error) {
      throw new EtcdError(`the snapshot from ${this.endpoint.name} broke off: ${new EtcdError(error).message}`);
    }
  }

  get accounts(): Accounts {
    return new Accounts(this.channel);
  }

  get keyspace(): Keyspace {
    return new Keyspace(this.channel);
  }

  /** Enables a downgrade to that minor, or with none cancels it. */
  async downgrade(minor?: number): Promise<void> {
    const request =
      minor === undefined ? ({ action: "Cancel" } as const) : ({ action: "Enable", version: `3.${minor}.0` } as const);
    await this.channel.call("Maintenance/Downgrade", request, CHANGE_MS);
  }

  /** Hangs up as soon as no call is under way. */
  release(): void {
    this.channel.release();
  }

  /** A later call dials again. */
  close(): void {
    this.channel.close();
  }
}
