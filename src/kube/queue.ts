export interface QueueOptions {
  concurrency: number;
  /** Reconciles one key. Returns the milliseconds until the next reconcile, or undefined if none is needed. */
  work: (key: string) => Promise<number | undefined>;
  onError: (key: string, error: unknown) => void;
}

const MAX_BACK_OFF_MS = 10_000;

/**
 * Merges duplicate keys, runs one reconcile per key at a time, limits the total concurrency, and backs off per key.
 * Urgent keys, and keys that ask to run again at once, go first and have 50% extra slots, so that hanging reconciles
 * cannot delay them.
 */
export class WorkQueue {
  /** A subset of `waiting`. */
  private readonly urgent = new Set<string>();
  private readonly waiting = new Set<string>();
  /** The start time of each running reconcile. */
  private readonly running = new Map<string, number>();
  private readonly timers = new Map<string, NodeJS.Timeout>();
  private readonly failures = new Map<string, number>();
  private isOpen = false;
  private turn?: NodeJS.Immediate;

  constructor(private readonly options: QueueOptions) {}

  get depth(): number {
    return this.waiting.size;
  }

  /** How long the oldest reconcile has been running. */
  get longestMs(): number {
    const now = performance.now();
    return now - Math.min(now, ...this.running.values());
  }

  /** Starts processing. Keys that were added earlier have been waiting. */
  open(): void {
    this.isOpen = true;
    this.dispatch();
  }

  close(): void {
    this.isOpen = false;
    this.timers.forEach(clearTimeout);
  }

  add(key: string, isUrgent = false): void {
    // A key in back-off already has a timer. Changes that its own failed reconciles cause must not shorten the delay.
    if (this.failures.has(key)) return;
    this.enqueue(key, isUrgent);
  }

  private enqueue(key: string, isUrgent = false): void {
    this.waiting.add(key);
    // Before the queue opens, every key is new, so none is more urgent than another.
    if (isUrgent && this.isOpen) this.urgent.add(key);
    this.dispatch();
  }

  /**
   * Starts one reconcile per turn of the event loop, so that replies are read in between. If many started at once on a
   * busy CPU, their calls would time out with the replies unread, and each member that seemed unresponsive would cause
   * more reconciles. This also keeps a reconcile from starting in the middle of a cache update.
   */
  private dispatch(): void {
    this.turn ??= setImmediate(() => {
      this.turn = undefined;
      const { concurrency } = this.options;
      const key = this.nextRunnable(this.urgent, concurrency * 1.5) ?? this.nextRunnable(this.waiting, concurrency);
      if (key === undefined) return;
      void this.run(key);
      this.dispatch();
    });
  }

  private nextRunnable(keys: Set<string>, slots: number): string | undefined {
    if (!this.isOpen || this.running.size >= slots) return undefined;
    for (const key of keys) if (!this.running.has(key)) return key;
    return undefined;
  }

  private dequeue(key: string): void {
    this.waiting.delete(key);
    this.urgent.delete(key);
  }

  private async run(key: string): Promise<void> {
    this.dequeue(key);
    this.running.set(key, performance.now());
    clearTimeout(this.timers.get(key));
    this.timers.delete(key);
    const failures = this.failures.get(key) ?? 0;
    this.failures.delete(key);
    const delay = await this.options.work(key).catch((error: unknown) => {
      this.options.onError(key, error);
      this.failures.set(key, failures + 1);
      this.dequeue(key);
      return Math.min(200 * 2 ** failures, MAX_BACK_OFF_MS);
    });
    this.running.delete(key);
    if (delay === 0) return this.enqueue(key, true);
    const again = (): void => this.enqueue(key);
    if (delay !== undefined && this.isOpen) this.timers.set(key, setTimeout(again, delay));
    this.dispatch();
  }
}
