/** etcd has no watch for its members, so it is polled. A change in Kubernetes starts a reconcile at once, whatever is set here. */

/** How a reconcile left its cluster. `Changing`: it took a step a moment ago. */
export type ReconcileResult = "Changing" | "Waiting" | "AtRest";

const BUSY = {
  Changing: { leastMs: 100, mostMs: 1000, perSecond: 25 },
  // The clocks count at most 10 s between two reconciles, and one that probes a hung member can take half of that.
  Waiting: { leastMs: 1000, mostMs: 5000, perSecond: 20 },
};
const AT_REST_MS = 3000;

/** Shares a budget of reconciles per second among the clusters, so that a large fleet does not use up the CPU. */
export class RequeueDelays {
  private readonly results = new Map<string, ReconcileResult>();
  private readonly counts = { Changing: 0, Waiting: 0, AtRest: 0 };
  private lastTurnAt = -Infinity;

  constructor(private readonly idleChecksPerSecond: number) {}

  /** The milliseconds until that cluster's next reconcile. */
  nextDelay(key: string, result: ReconcileResult, now = performance.now()): number {
    this.forget(key);
    this.results.set(key, result);
    const count = ++this.counts[result];
    if (result !== "AtRest") {
      const { leastMs, mostMs, perSecond } = BUSY[result];
      return Math.min(Math.max((1000 * count) / perSecond, leastMs), mostMs);
    }
    // Idle clusters are spaced out. Otherwise those that came to rest together would be polled together for ever.
    const gap = 1000 / this.idleChecksPerSecond;
    const delay = Math.max(AT_REST_MS, Math.min(this.lastTurnAt + gap - now, AT_REST_MS + gap * count));
    this.lastTurnAt = now + delay;
    return delay;
  }

  forget(key: string): void {
    const result = this.results.get(key);
    if (result) this.counts[result]--;
    this.results.delete(key);
  }
}
