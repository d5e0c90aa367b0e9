/**
 * Decides which clusters this operator may act on. A label is not enough, because each operator sees a label change at
 * a different time. So an operator first writes its Lease term to `status.operator`, on the same resource version that
 * its selector matched. It may do so only if the field is empty, or names a term that has ended.
 */
import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { oncePerObject } from "../api/once.js";
import { Term } from "../api/status.js";
import { cachedLookup } from "../cluster/observe/lookups.js";
import { objectRef, type KubeApi } from "../kube/api.js";
import type { Election } from "../kube/election.js";
import { hasCode } from "../kube/errors.js";
import type { KubeObject } from "../kube/kinds.js";
import type { Selector } from "../kube/selector.js";

/** The right to act on one cluster during one Lease term. */
export interface ShardAssignment {
  uid: string;
  term?: Term;
}

interface ShardOptions {
  selector: Selector;
  /** Without an election, the selector alone decides. */
  election?: Election;
  /** Reads a cluster from the cache. */
  cachedCluster: (key: string) => KubeObject | undefined;
  onError: (error: unknown) => void;
}

const Recorded = z.object({ operator: Term });
const recordedTerm = oncePerObject(({ status }: KubeObject) => Recorded.safeParse(status).data?.operator);

/** All clusters that wait for the same term to end share one read of its Lease for this long. */
const LEASE_READ_MS = 1000;

export class Shard {
  private readonly assignments = new Map<string, ShardAssignment>();
  /** The work in progress, with the key of its cluster. */
  private readonly running = new Set<{ key: string }>();
  private readonly ended = cachedLookup<boolean | void>({ ttl: LEASE_READ_MS });

  constructor(
    private readonly api: KubeApi,
    private readonly options: ShardOptions,
  ) {
    if (options.election) options.election.isBusy = () => this.running.size > 0;
  }

  selects(cluster: KubeObject): boolean {
    return this.options.selector(cluster.metadata.labels);
  }

  /** Returns undefined unless work on the cluster may begin now. */
  currentAssignment(key: string): ShardAssignment | undefined {
    const assignment = this.assignments.get(key);
    const cluster = this.options.cachedCluster(key);
    if (!assignment || cluster?.metadata.uid !== assignment.uid || !this.selects(cluster)) return undefined;
    const isRecorded = isDeepStrictEqual(recordedTerm(cluster), assignment.term);
    return isRecorded && assignment.term === this.options.election?.term ? assignment : undefined;
  }

  /**
   * Runs `work`, and does not release the cluster until it has finished. Call it right after `currentAssignment`, with no `await`
   * between.
   */
  async during<T>(key: string, work: () => Promise<T>): Promise<T> {
    const entry = { key };
    this.running.add(entry);
    return work().finally(() => this.running.delete(entry));
  }

  /** Acquires or releases the cluster, according to its labels. Returns false if it must be called again. */
  async settle(key: string): Promise<boolean> {
    if (this.currentAssignment(key)) return true;
    this.assignments.delete(key);
    const cluster = this.options.cachedCluster(key);
    if (!cluster) return true;
    try {
      return await (this.selects(cluster) ? this.acquire(key, cluster) : this.release(key, cluster));
    } catch (error) {
      // The cache was stale.
      if (hasCode(error, 404, 409)) return false;
      throw error;
    }
  }

  private async acquire(key: string, cluster: KubeObject): Promise<boolean> {
    const { election } = this.options;
    const term = election?.term;
    if (election && !(term && (await this.isFree(cluster, election)))) return false;
    if (term) await this.record(cluster, term);
    this.assignments.set(key, { uid: cluster.metadata.uid, term });
    return true;
  }

  private async isFree(cluster: KubeObject, election: Election): Promise<boolean> {
    const last = recordedTerm(cluster);
    if (!last || last.lease === election.term?.lease) return true;
    const checkLease = (): Promise<boolean | void> => election.hasEnded(last).catch(this.options.onError);
    return (await this.ended(`${last.lease} ${last.acquireTime}`, checkLease)) === true;
  }

  /** A record of an earlier term blocks no other operator, so it may stay. */
  private async release(key: string, cluster: KubeObject): Promise<boolean> {
    const term = this.options.election?.term;
    if (!term || !isDeepStrictEqual(recordedTerm(cluster), term)) return true;
    if ([...this.running].some((entry) => entry.key === key)) return false;
    await this.record(cluster, undefined);
    return true;
  }

  private record(cluster: KubeObject, operator: Term | undefined): Promise<KubeObject> {
    const { uid, resourceVersion } = cluster.metadata;
    const status = { ...(cluster.status as object | undefined), operator };
    return this.api.setStatus(objectRef("EtcdCluster", cluster), uid, status, resourceVersion);
  }
}
