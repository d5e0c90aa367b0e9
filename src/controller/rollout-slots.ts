import { keyOf, type Store } from "../kube/store.js";
import { ledgerOf } from "../observe/cluster.js";

/** Bounds how many clusters roll out at once. The ledgers say who does, so the bound outlives a restart. */
export class RolloutSlots {
  /** Clusters whose ledger is being written right now. */
  private readonly entering = new Set<string>();

  constructor(
    private readonly store: Store,
    private readonly limit: number,
  ) {}

  isFreeFor(key: string): boolean {
    const rolling = this.store
      .all("ConfigMap")
      .filter((map) => ledgerOf(map).ledger?.rollout?.state === "Rolling")
      .map((map) => keyOf("ConfigMap", map))
      // A ledger outlives its cluster.
      .filter((other) => this.store.cached(other));
    return [...new Set([...rolling, ...this.entering])].filter((other) => other !== key).length < this.limit;
  }

  async holding<T>(key: string, work: () => Promise<T>): Promise<T> {
    this.entering.add(key);
    try {
      return await work();
    } finally {
      this.entering.delete(key);
    }
  }
}
