/**
 * Which clusters this operator may act on. A label alone cannot tell, since each operator learns of a change at another
 * moment. So an operator first writes its term into `status.operator`, on the very version of the cluster that its
 * selector matched. It may do that only if the field is empty, or names a term that has ended.
 */
import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { oncePerObject } from "../api/once.js";
import { Term } from "../api/status.js";
import { cachedLookup } from "../cluster/observe/lookups.js";
import { placeOf, type KubeApi } from "../kube/api.js";
import type { Election } from "../kube/election.js";
import { hasCode } from "../kube/errors.js";
import type { KubeObject } from "../kube/kinds.js";
import type { Selector } from "../kube/selector.js";

/** The right to act on one cluster, for one term. */
export interface Hold {
  uid: string;
  term?: Term;
}

interface ShardOptions {
  selector: Selector;
  /** Without one, the selector alone decides. */
  election?: Election;
  /** From the cache. */
  clusterOf: (key: string) => KubeObject | undefined;
  onError: (error: unknown) => void;
}

const Recorded = z.object({ operator: Term });
const recordedIn = oncePerObject(({ status }: KubeObject) => Recorded.safeParse(status).data?.operator);

/** All the clusters that wait for one term share one read of its Lease for this long. */
const LEASE_READ_MS = 1000;

export class Shard {
  private readonly holds = new Map<string, Hold>();
  /** The work that is under way, each with its cluster. */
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

  /** Undefined unless work on that cluster may begin now. */
  holdOn(key: string): Hold | undefined {
    const hold = this.holds.get(key);
    const cluster = this.options.clusterOf(key);
    if (!hold || cluster?.metadata.uid !== hold.uid || !this.selects(cluster)) return undefined;
    const isRecorded = isDeepStrictEqual(recordedIn(cluster), hold.term);
    return isRecorded && hold.term === this.options.election?.term ? hold : undefined;
  }

  /** The cluster is not given up before that work has ended. Call it without a pause after `holdOn`. */
  async during<T>(key: string, work: () => Promise<T>): Promise<T> {
    const entry = { key };
    this.running.add(entry);
    return work().finally(() => this.running.delete(entry));
  }

  /** Takes the cluster or gives it up, as its labels ask. It says whether it is done, or must be called again. */
  async settle(key: string): Promise<boolean> {
    if (this.holdOn(key)) return true;
    this.holds.delete(key);
    const cluster = this.options.clusterOf(key);
    if (!cluster) return true;
    try {
      return await (this.selects(cluster) ? this.take(key, cluster) : this.giveUp(key, cluster));
    } catch (error) {
      // The cache was behind.
      if (hasCode(error, 404, 409)) return false;
      throw error;
    }
  }

  private async take(key: string, cluster: KubeObject): Promise<boolean> {
    const { election } = this.options;
    const term = election?.term;
    if (election && !(term && (await this.isFree(cluster, election)))) return false;
    if (term) await this.record(cluster, term);
    this.holds.set(key, { uid: cluster.metadata.uid, term });
    return true;
  }

  private async isFree(cluster: KubeObject, election: Election): Promise<boolean> {
    const last = recordedIn(cluster);
    if (!last || last.lease === election.term?.lease) return true;
    const look = (): Promise<boolean | void> => election.hasEnded(last).catch(this.options.onError);
    return (await this.ended(`${last.lease} ${last.acquireTime}`, look)) === true;
  }

  /** The record of an earlier term holds nobody up, so it may stay. */
  private async giveUp(key: string, cluster: KubeObject): Promise<boolean> {
    const term = this.options.election?.term;
    if (!term || !isDeepStrictEqual(recordedIn(cluster), term)) return true;
    if ([...this.running].some((entry) => entry.key === key)) return false;
    await this.record(cluster, undefined);
    return true;
  }

  private record(cluster: KubeObject, operator: Term | undefined): Promise<KubeObject> {
    const { uid, resourceVersion } = cluster.metadata;
    const status = { ...(cluster.status as object | undefined), operator };
    return this.api.setStatus(placeOf("EtcdCluster", cluster), uid, status, resourceVersion);
  }
}
