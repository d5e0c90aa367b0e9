/** Watches every key of a cluster through its client Service. */
import { LRUCache } from "lru-cache";
import type { MemberClient } from "../../etcd/client.js";
import type { Header, Keyspace, Revision } from "../../etcd/keyspace.js";
import type { Shipped } from "./segment.js";

const CHECK_MS = 2000;

const hasLease = ({ changes }: Revision): boolean => changes.some(({ lease }) => lease);

export class Follower {
  /** A watch carries no TTL, so each lease's is asked for when it is first seen. */
  private readonly ttls = new LRUCache<string, number>({ max: 10_000 });

  constructor(
    private readonly client: MemberClient,
    private readonly clusterID: string,
  ) {}

  async currentRevision(): Promise<number> {
    return this.ours(await this.client.keyspace.header()).revision;
  }

  /** The revisions after that one, until it is stopped or the member fails. The next call may reach another member. */
  async *after(revision: number, stop: AbortSignal): AsyncGenerator<Shipped[]> {
    const { keyspace } = this.client;
    const end = new AbortController();
    const abort = (): void => end.abort();
    const seen = { member: "", revision, isReading: true };
    stop.addEventListener("abort", abort);
    const timer = this.guard(keyspace, seen, end);
    try {
      await this.currentRevision();
      for await (const { header, revisions } of keyspace.watch(revision + 1, end.signal)) {
        const time = Date.now();
        seen.member = this.ours(header).member_id;
        seen.revision = revisions.at(-1)?.revision ?? seen.revision;
        seen.isReading = false;
        yield revisions.some(hasLease)
          ? await this.withLeases(revisions, time)
          : revisions.map(({ revision, changes }) => ({ revision, changes, time, leases: {} }));
        seen.isReading = true;
      }
    } finally {
      clearInterval(timer);
      stop.removeEventListener("abort", abort);
      this.client.close();
    }
  }

  /** After a restore, the same Service leads to another history. */
  private ours(header: Header): Header {
    if (header.cluster_id === this.clusterID) return header;
    throw new Error(`the client Service leads to cluster ${header.cluster_id}, and not to ${this.clusterID}`);
  }

  /**
   * A member that is cut off keeps its watches open, and sends nothing. One that is stopping waits for them, while new
   * calls go to another member.
   */
  private guard(
    keyspace: Keyspace,
    seen: { member: string; revision: number; isReading: boolean },
    end: AbortController,
  ): NodeJS.Timeout {
    let last = { revision: -1, stillFor: 0 };
    const check = ({ member_id, revision }: Header): void => {
      const isBehind = seen.isReading && seen.revision === last.revision && seen.revision < revision;
      last = { revision: seen.revision, stillFor: isBehind ? last.stillFor + 1 : 0 };
      if (seen.member && member_id !== seen.member) end.abort("the member is stopping");
      if (last.stillFor >= 5) end.abort("the member sends no more changes");
    };
    return setInterval(() => void keyspace.header().then(check, (error: unknown) => end.abort(error)), CHECK_MS);
  }

  private async withLeases(revisions: Revision[], time: number): Promise<Shipped[]> {
    const leasesOf = ({ changes }: Revision): string[] => changes.flatMap(({ lease }) => lease ?? []);
    const ttls = new Map<string, number | null>();
    const look = async (lease: string): Promise<void> => {
      const ttl = this.ttls.get(lease) ?? (await this.client.keyspace.timeToLive(lease));
      this.ttls.set(lease, ttl);
      ttls.set(lease, ttl ?? null);
    };
    await Promise.all([...new Set(revisions.flatMap(leasesOf))].map(look));
    return revisions.map((each) => ({
      ...each,
      time,
      leases: Object.fromEntries(leasesOf(each).map((lease) => [lease, ttls.get(lease) ?? null])),
    }));
  }
}
