import { randomUUID } from "node:crypto";
import { noop } from "cockatiel";
import { Etcd3 } from "etcd3";
import { z } from "zod";
import type { Answer, Entry } from "../model/facts.js";
import { authorityOf, type Endpoint } from "./endpoint.js";
import { Accounts } from "./accounts.js";
import { call, CHANGE_MS } from "./call.js";
import { asRoot } from "./token.js";
import { EtcdError } from "./errors.js";

/** IDs have 64 bits, so they are never numbers. etcd3 has them in decimal, and people read hexadecimal. */
const toHex = (decimal: string): string => BigInt(decimal).toString(16);
const toDecimal = (hex: string): string => BigInt(`0x${hex}`).toString();

const id = z.string().transform(toHex);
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
  members: z.array(z.object({ ID: id, name: z.string(), peerURLs: z.array(z.string()), isLearner: z.boolean() })),
});
const SnapshotReply = z.object({ blob: z.instanceof(Buffer) });
const HashReply = z.object({ header: z.object({ revision: count }), hash: z.number(), compact_revision: count });

export type MemberStatus = Omit<Answer, "isLinearizable" | "entries">;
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

class Connection extends Etcd3 {
  /** etcd3's own `maintenance.hashKV` calls a method that its gRPC client does not have. */
  hashKV(revision: number, options: { deadline: number }): Promise<unknown> {
    return this.pool.exec("Maintenance", "HashKV", { revision }, options);
  }
}

export function connect(endpoint: Endpoint): Connection {
  const { credentials, name, ports } = endpoint;
  const grpcOptions = {
    "grpc.enable_http_proxy": 0,
    "grpc.enable_channelz": 0,
    // gRPC shares connections between clients with equal options, and a new client must not inherit a dead one.
    "quorate.client": randomUUID(),
    ...(credentials && { "grpc.ssl_target_name_override": name, "grpc.default_authority": name }),
  };
  return new Connection({
    hosts: authorityOf(endpoint, ports.client),
    credentials: credentials && {
      rootCertificate: Buffer.from(credentials.ca),
      certChain: Buffer.from(credentials.certificate),
      privateKey: Buffer.from(credentials.key),
    },
    // By default etcd3 would send a membership call again, blindly.
    faultHandling: { global: noop, host: () => noop },
    grpcOptions,
    defaultCallOptions: credentials?.tokenKey ? { credentials: asRoot(credentials.tokenKey) } : undefined,
  });
}

/** Talks to exactly one member. Every call has a deadline, and none is retried. */
export class MemberClient {
  private readonly etcd: Connection;

  constructor(readonly endpoint: Endpoint) {
    this.etcd = connect(endpoint);
  }

  async status(ms: number): Promise<MemberStatus> {
    const reply = StatusReply.parse(await call(ms, (options) => this.etcd.maintenance.status(options)));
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

  async list(linearizable: boolean, ms: number): Promise<Entry[]> {
    const reply = ListReply.parse(await call(ms, (options) => this.etcd.cluster.memberList({ linearizable }, options)));
    return reply.members.map(({ ID, ...rest }) => ({ id: ID, ...rest }));
  }

  async addLearner(peerURL: string): Promise<void> {
    await call(CHANGE_MS, (options) => this.etcd.cluster.memberAdd({ peerURLs: [peerURL], isLearner: true }, options));
  }

  async promote(member: string): Promise<void> {
    await call(CHANGE_MS, (options) => this.etcd.cluster.memberPromote({ ID: toDecimal(member) }, options));
  }

  async updatePeerURL(member: string, peerURL: string): Promise<void> {
    await call(CHANGE_MS, (options) =>
      this.etcd.cluster.memberUpdate({ ID: toDecimal(member), peerURLs: [peerURL] }, options),
    );
  }

  async remove(member: string): Promise<void> {
    await call(CHANGE_MS, (options) => this.etcd.cluster.memberRemove({ ID: toDecimal(member) }, options));
  }

  async moveLeader(to: string): Promise<void> {
    await call(CHANGE_MS, (options) => this.etcd.maintenance.moveLeader({ targetID: toDecimal(to) }, options));
  }

  /** Revision 0 is whichever the member is at. */
  async hash(revision: number): Promise<Hash> {
    const reply = HashReply.parse(await call(HASH_MS, (options) => this.etcd.hashKV(revision, options)));
    return { hash: reply.hash, revision: revision || reply.header.revision, compactRevision: reply.compact_revision };
  }

  async compact(revision: number): Promise<void> {
    await call(SLOW_MS, (options) => this.etcd.kv.compact({ revision, physical: true }, options));
  }

  async defragment(): Promise<void> {
    await call(SLOW_MS, (options) => this.etcd.maintenance.defragment(options));
  }

  async clearAlarm(member: string, alarm: "NOSPACE" | "CORRUPT"): Promise<void> {
    const request = { action: "Deactivate", memberID: toDecimal(member), alarm: ALARMS[alarm] } as const;
    await call(CHANGE_MS, (options) => this.etcd.maintenance.alarm(request, options));
  }

  /** The whole database and its checksum. It is read no faster than it is taken. */
  async *snapshot(): AsyncGenerator<Buffer> {
    try {
      const stream = (await this.etcd.maintenance.snapshot()) as unknown as AsyncIterable<unknown>;
      for await (const message of stream) yield SnapshotReply.parse(message).blob;
    } catch (error) {
      throw new EtcdError(`the snapshot from ${this.endpoint.name} broke off: ${new EtcdError(error).message}`);
    }
  }

  get accounts(): Accounts {
    return new Accounts(this.etcd.auth);
  }

  /** Enables a downgrade to that minor, or with none cancels it. */
  async downgrade(minor?: number): Promise<void> {
    const request =
      minor === undefined ? ({ action: "Cancel" } as const) : ({ action: "Enable", version: `3.${minor}.0` } as const);
    await call(CHANGE_MS, (options) => this.etcd.maintenance.downgrade(request, options));
  }

  close(): void {
    this.etcd.close();
  }
}
