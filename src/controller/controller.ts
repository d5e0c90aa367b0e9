import type { Logger } from "pino";
import type { KubeApi } from "../kube/api.js";
import { wordsOf } from "../kube/errors.js";
import { WorkQueue } from "../kube/queue.js";
import { trimSecret } from "../kube/secret.js";
import { keyOf, Store } from "../kube/store.js";
import { Details } from "../observe/details.js";
import type { Options } from "./options.js";
import { Reconciler, type Surroundings } from "./reconciler.js";
import { RolloutSlots } from "./rollout-slots.js";
import { LABELS } from "../api/names.js";
import { Nodes } from "../observe/nodes.js";
import { podOf, trimPod } from "../observe/pod.js";
import { Jobs } from "../act/jobs.js";
import type { Kind } from "../kube/kinds.js";
import { Backups } from "./backups.js";
import { Metrics } from "./metrics.js";
import { Pace } from "./pace.js";

/** Passes mostly wait for the network, so many can run at once. */
const CONCURRENCY = 64;
const STANDBY_MS = 1000;
/** Every call has a deadline, and all of one pass together are far shorter. */
const STUCK_MS = 900_000;

/** Watches Kubernetes, and gives each cluster its passes. */
export class Controller {
  readonly metrics: Metrics;
  private readonly reconcilers = new Map<string, { uid: string; reconciler: Reconciler }>();
  private readonly queue: WorkQueue;
  private readonly backupQueue: WorkQueue;
  private readonly world: Surroundings;
  private readonly nodes: Nodes;

  constructor(
    api: KubeApi,
    {
      namespaces,
      maxConcurrentRollouts,
      idleChecksPerSecond,
      clusterDomain,
      monitorLabels,
      agentImage,
      ownNamespace,
    }: Options & { ownNamespace: string },
    isLeading: () => boolean,
    private readonly log: Logger,
  ) {
    this.metrics = new Metrics({ queueDepth: () => this.queue.depth, isLeading });
    const queueOf = (work: (key: string) => Promise<number | undefined>): WorkQueue =>
      new WorkQueue({
        concurrency: CONCURRENCY,
        work,
        onError: (key, error) => this.logOf(key).error({ err: error }, "The pass failed, and is tried again"),
      });
    this.queue = queueOf((key) => this.pass(key));
    this.backupQueue = queueOf(async (key) => (isLeading() ? backups.pass(key, this.logOf(key)) : STANDBY_MS));
    const onChange = (key: string, kind: Kind): void => {
      this.queue.add(key, kind === "EtcdCluster");
      if (kind === "EtcdCluster" || kind === "EtcdBackup") this.backupQueue.add(key);
    };
    const onError = (error: unknown): void => log.warn(`A watch failed, and is started again: ${wordsOf(error)}`);
    const store = new Store(api, namespaces, { onChange, onError, trims: { Pod: trimPod, Secret: trimSecret } });
    this.nodes = new Nodes(api, { onCordon: (node) => this.wakeLeadersOn(node), onError });
    const slots = maxConcurrentRollouts > 0 ? new RolloutSlots(store, maxConcurrentRollouts) : undefined;
    const jobs = new Jobs(api, ownNamespace, agentImage);
    this.world = {
      api,
      store,
      jobs,
      details: new Details(api, this.nodes),
      slots,
      metrics: this.metrics,
      pace: new Pace(idleChecksPerSecond),
      clusterDomain,
      monitorLabels,
      isLeading,
    };
    const backups = new Backups(this.world);
  }

  /** No pass runs before every cache is full, or a missing object would be taken for a lost one. */
  async start(signal: AbortSignal): Promise<void> {
    signal.addEventListener("abort", () => [this.queue, this.backupQueue].forEach((queue) => queue.close()));
    this.nodes.watch(signal);
    const synced = this.world.store.start(signal);
    void synced.backups.then(() => signal.aborted || this.backupQueue.open());
    await synced.clusters;
    if (!signal.aborted) this.queue.open();
  }

  /** Only what a restart would cure. */
  ailment(): string | undefined {
    return Math.max(this.queue.longestMs, this.backupQueue.longestMs) > STUCK_MS ? "a pass does not end" : undefined;
  }

  /** Why it could not act now, even if it led. */
  hindrance(): string | undefined {
    const { behind } = this.world.store;
    return behind.length > 0 ? `it cannot watch: ${behind.join(", ")}` : undefined;
  }

  /** A drain evicts moments after it cordons, so this cannot wait for the next poll. */
  private wakeLeadersOn(node: string): void {
    const leaders = this.world.store.all("Pod").filter(({ metadata }) => metadata.labels[LABELS.role] === "leader");
    for (const pod of leaders) if (podOf(pod).node?.name === node) this.queue.add(keyOf("Pod", pod), true);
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
    return this.metrics.timed(() => entry.reconciler.pass(objects));
  }
}
