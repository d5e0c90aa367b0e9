import type { Logger } from "pino";
import type { KubeApi } from "../kube/api.js";
import { wordsOf } from "../kube/errors.js";
import { WorkQueue } from "../kube/queue.js";
import { Store } from "../kube/store.js";
import { Details } from "../observe/details.js";
import type { Options } from "./options.js";
import { Reconciler, type Surroundings } from "./reconciler.js";
import { RolloutSlots } from "./rollout-slots.js";

/** Passes mostly wait for the network, so many can run at once. */
const CONCURRENCY = 64;
const STANDBY_MS = 1000;

/** Watches Kubernetes, and gives each cluster its passes. */
export class Controller {
  private readonly reconcilers = new Map<string, { uid: string; reconciler: Reconciler }>();
  private readonly queue: WorkQueue;
  private readonly world: Surroundings;

  constructor(
    api: KubeApi,
    { namespaces, maxConcurrentRollouts, clusterDomain }: Options,
    isLeading: () => boolean,
    private readonly log: Logger,
  ) {
    this.queue = new WorkQueue({
      concurrency: CONCURRENCY,
      work: (key) => this.pass(key),
      onError: (key, error) => this.logOf(key).error({ err: error }, "The pass failed, and is tried again"),
    });
    const store = new Store(api, namespaces, {
      onChange: (key) => this.queue.add(key),
      onError: (error) => log.warn(`A watch failed, and is started again: ${wordsOf(error)}`),
    });
    const slots = maxConcurrentRollouts > 0 ? new RolloutSlots(store, maxConcurrentRollouts) : undefined;
    this.world = { api, store, details: new Details(api), slots, clusterDomain, isLeading };
  }

  /** No pass runs before every cache is full, or a missing object would be taken for a lost one. */
  async start(signal: AbortSignal): Promise<void> {
    signal.addEventListener("abort", () => this.queue.close());
    await this.world.store.start(signal);
    if (!signal.aborted) this.queue.open();
  }

  private logOf(key: string): Logger {
    const [namespace, cluster] = key.split("/");
    return this.log.child({ namespace, cluster });
  }

  private async pass(key: string): Promise<number | undefined> {
    const objects = this.world.store.cached(key);
    const uid = objects?.cluster.metadata.uid;
    const known = this.reconcilers.get(key);
    // Dropping a reconciler drops its clocks: time that this operator did not watch must not count against a member.
    if (known && (known.uid !== uid || !this.world.isLeading())) {
      this.reconcilers.delete(key);
      await known.reconciler.close();
    }
    if (!objects || !uid) return undefined;
    if (!this.world.isLeading()) return STANDBY_MS;
    const entry = this.reconcilers.get(key) ?? { uid, reconciler: new Reconciler(key, this.world, this.logOf(key)) };
    this.reconcilers.set(key, entry);
    return entry.reconciler.pass(objects);
  }
}
