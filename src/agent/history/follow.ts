/** Watches every key of a cluster through its client Service, and marks the changes that it saw late. */
import { LRUCache } from "lru-cache";
import type { MemberClient } from "../../etcd/client.js";
import { isEtcdError } from "../../etcd/errors.js";
import { linearizableHeader, LostError, watchAll, type Header } from "../../etcd/watch.js";
import { WatchConnection } from "../../etcd/watch-connection.js";
import { Draft, type Seen, type Stamp } from "./draft.js";
import type { Moment } from "./histories.js";

const CHECK_MS = 1000;
/** A change counts as seen in time if it is known to be at most this old. */
const IN_TIME_MS = 5000;
/**
 * How long the member may send nothing although it has changes, for each attempt. After the last attempt, those changes
 * count as lost.
 */
const STALL_MS = [10_000, 20_000, 40_000];
const TTLS_AT_ONCE = 256;

interface Watch {
  connection: WatchConnection;
  end: AbortController;
  /** The cluster's revision when the watch began. Every revision up to it counts as seen late. */
  backlogUntil: number;
  member?: string;
  /** Undefined while received changes are being processed. */
  waitingSince?: number;
}

export class Follower {
  /** A watch does not include TTLs, so each lease's TTL is read when the lease is first seen. */
  private readonly ttls = new LRUCache<string, number>({ max: 10_000 });
  /** The last revision that was seen or lost, and a time at which the cluster had no later revision. */
  private position?: Moment;
  /** A revision that has not been seen yet, and a time at which the cluster had no later revision. */
  private ahead?: Moment;
  private needsFragments = false;
  private stalls = 0;

  constructor(
    private readonly client: MemberClient,
    private readonly clusterID: string,
  ) {}

  /** Sets the position to continue from, by default the current revision. Returns that revision. */
  async start(from?: Moment): Promise<number> {
    const readPresent = (connection: WatchConnection): Promise<Moment> =>
      this.present(connection).finally(() => connection.close());
    this.position = from ? { ...from } : await readPresent(new WatchConnection(this.client.endpoint));
    return this.position.revision;
  }

  /**
   * Yields revisions until it is stopped or the member fails. It yields only after progress, or when it has caught up.
   * Each call opens a new connection, so it resolves the Service again and may reach another member.
   */
  async *revisions(stop: AbortSignal): AsyncGenerator<Seen[]> {
    const position = (this.position ??= { revision: 0, time: 0 });
    const connection = new WatchConnection(this.client.endpoint);
    const watch: Watch = { connection, end: new AbortController(), backlogUntil: 0 };
    const abort = (): void => watch.end.abort();
    let timer: NodeJS.Timeout | undefined;
    stop.addEventListener("abort", abort);
    try {
      watch.backlogUntil = (await this.present(connection)).revision;
      timer = setInterval(() => void this.check(watch).catch((error: unknown) => watch.end.abort(error)), CHECK_MS);
      if (!stop.aborted) yield* this.follow(watch, position);
    } catch (error) {
      const cause: unknown = watch.end.signal.reason instanceof LostError ? watch.end.signal.reason : error;
      if (cause instanceof LostError) this.advance(cause.revision);
      if (this.needsFragments || !isEtcdError(cause, "TooLarge")) throw cause;
      this.needsFragments = true;
    } finally {
      clearInterval(timer);
      stop.removeEventListener("abort", abort);
      connection.close();
      this.client.close();
    }
  }

  private async *follow(watch: Watch, position: Moment): AsyncGenerator<Seen[]> {
    const options = { signal: watch.end.signal, inFragments: this.needsFragments };
    const drafts: Draft[] = [];
    watch.waitingSince = Date.now();
    for await (const { header, revisions, isComplete } of watchAll(watch.connection, position.revision + 1, options)) {
      watch.member = this.requireOwnCluster(header).member_id;
      watch.waitingSince = undefined;
      for (const { revision, changes } of revisions) {
        if (drafts.at(-1)?.stamp.revision !== revision) drafts.push(new Draft(this.stamp(revision, watch, position)));
        drafts.at(-1)?.add(changes);
      }
      const seen = await this.finish(drafts.splice(0, drafts.length - (isComplete ? 0 : 1)));
      if (seen.length > 0) this.advance(seen.at(-1)?.revision ?? 0);
      const hasCaughtUp = position.revision >= watch.backlogUntil;
      if (seen.length > 0 || hasCaughtUp) yield seen;
      watch.waitingSince = Date.now();
      if (options.inFragments && hasCaughtUp) return void (this.needsFragments = false);
    }
  }

  private stamp(revision: number, { backlogUntil }: Watch, position: Moment): Stamp {
    const time = Date.now();
    const isLate = revision <= backlogUntil || time - position.time > IN_TIME_MS;
    return { revision, time, since: isLate ? position.time : undefined };
  }

  private advance(revision: number): void {
    const { position, ahead } = this;
    if (!position) return;
    if (revision > position.revision) this.stalls = 0;
    position.revision = Math.max(position.revision, revision);
    if (!ahead || ahead.revision > position.revision) return;
    position.time = Math.max(position.time, ahead.time);
    this.ahead = undefined;
  }

  /** Returns the cluster's revision after a linearizable read, with the time just before that read. */
  private async present(connection: WatchConnection): Promise<Moment & { member: string }> {
    const time = Date.now();
    const { revision, member_id: member } = this.requireOwnCluster(await linearizableHeader(connection));
    this.ahead ??= { revision, time };
    this.advance(0);
    return { revision, time, member };
  }

  /** Checks the cluster ID, because after a restore the same Service leads to another history. */
  private requireOwnCluster(header: Header): Header {
    if (header.cluster_id === this.clusterID) return header;
    throw new Error(`the client Service leads to cluster ${header.cluster_id}, and not to ${this.clusterID}`);
  }

  /**
   * Detects a watch that has stalled. A partitioned member keeps its watches open but sends nothing. A member that is
   * stopping waits for its watches to end. Both fail a new call.
   */
  private async check(watch: Watch): Promise<void> {
    const { revision, member, time } = await this.present(watch.connection);
    // A service mesh's proxy keeps the connection, and sends new calls to another member.
    if (watch.member && member !== watch.member) throw new Error("the member is stopping");
    if (watch.waitingSince === undefined || watch.end.signal.aborted) return;
    const silentSince = Math.max(watch.waitingSince, this.position?.time ?? 0);
    if (!this.ahead || time - silentSince < (STALL_MS[this.stalls] ?? 0)) return;
    if (++this.stalls < STALL_MS.length) throw new Error("the member has changes to send, and sends none");
    throw new LostError(revision, `etcd did not send the changes up to revision ${revision} in three tries`);
  }

  private async finish(drafts: Draft[]): Promise<Seen[]> {
    const ttls = new Map<string, number | undefined>();
    const readTTL = async (lease: string): Promise<void> => {
      const ttl = this.ttls.get(lease) ?? (await this.client.keyspace.timeToLive(lease));
      this.ttls.set(lease, ttl);
      ttls.set(lease, ttl);
    };
    const leases = [...new Set(drafts.flatMap(({ leases = [] }) => [...leases]))];
    while (leases.length > 0) await Promise.all(leases.splice(0, TTLS_AT_ONCE).map(readTTL));
    return drafts.map((draft) => draft.finish(ttls));
  }
}
