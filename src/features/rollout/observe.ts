/** Bounds how many clusters roll out at once. */
import { oncePerObject } from "../../api/once.js";
import type { Context } from "../../cluster/context.js";
import type { Observation } from "../../cluster/observation.js";
import { storedStateOf } from "../../cluster/observe/cluster.js";
import type { KubeObject } from "../../kube/kinds.js";
import type { Selector } from "../../kube/selector.js";
import { clusterKeyOf, type Store } from "../../kube/store.js";
import { isRolloutPending } from "./record.js";

/** `Idle` is a cluster that has no rollout, or whose rollout cannot go on, as while it is paused. */
type Wish = "Idle" | "Pending" | "Rolling";

export class RolloutTurns {
  private readonly holders = new Set<string>();
  private readonly idle = new Set<string>();

  /** `clusters` gives whether each cluster's stored state has a rollout under way, so the bound outlives a restart. */
  constructor(private readonly clusters: () => Map<string, boolean>) {}

  /** Whether that cluster may roll out. One that has begun comes before one that has not. */
  take(key: string, wish: Wish, limit: number): boolean {
    if (wish === "Idle") {
      this.holders.delete(key);
      this.idle.add(key);
      return true;
    }
    this.idle.delete(key);
    if (this.holders.has(key)) return true;
    const clusters = this.clusters();
    for (const known of [this.holders, this.idle])
      for (const other of known) if (!clusters.has(other)) known.delete(other);
    const begun = [...clusters]
      .filter(([other, isRolling]) => isRolling && !this.idle.has(other))
      .map(([other]) => other);
    const isFree = new Set([...this.holders, ...(wish === "Pending" ? begun : [])]).size < limit;
    if (isFree) this.holders.add(key);
    return isFree;
  }
}

function rollingIn(store: Store, selector: Selector): Map<string, boolean> {
  const isRolling = (map: KubeObject): boolean => storedStateOf(map).storedState?.rollout?.state === "Rolling";
  const ours = store.all("EtcdCluster").filter(({ metadata }) => selector(metadata.labels));
  const keys = ours.map((cluster) => clusterKeyOf("EtcdCluster", cluster));
  const rolling = new Set(
    store
      .all("ConfigMap")
      .filter(isRolling)
      .map((map) => clusterKeyOf("ConfigMap", map)),
  );
  return new Map(keys.map((key) => [key, rolling.has(key)]));
}

const turnsOf = oncePerObject((store: Store) =>
  oncePerObject((selector: Selector) => new RolloutTurns(() => rollingIn(store, selector))),
);

export function wishOf(observed: Observation): Wish {
  const { spec, replicas, conflict, cluster, storedState, isAccepted } = observed;
  if (spec.paused || replicas === 0 || conflict || cluster.deleting) return "Idle";
  if (storedState.rollout?.state === "Rolling") return "Rolling";
  return isAccepted && isRolloutPending(observed) && !observed.rolloutHold ? "Pending" : "Idle";
}

export function observeTurn({ store, objects, observed, settings }: Context): Partial<Observation> {
  const key = clusterKeyOf("EtcdCluster", objects.cluster);
  const limit = settings.maxConcurrentRollouts;
  return limit > 0 ? { mayRollOut: turnsOf(store)(settings.selector).take(key, wishOf(observed), limit) } : {};
}
