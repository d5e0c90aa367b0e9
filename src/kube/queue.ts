export interface QueueOptions {
  concurrency: number;
  /** Does one pass, and gives the milliseconds until the next; undefined if none is needed. */
  work: (key: string) => Promise<number | undefined>;
  onError: (key: string, error: unknown) => void;
}

const MAX_BACK_OFF_MS = 10_000;

/**
 * Merges duplicates, runs one pass per key at a time, bounds the passes in all, and backs off per key.
 * An urgent key, and one whose pass asks for the next at once, goes first and has half as many places again to
 * itself, so that keys whose passes hang do not hold it up.
 */
export class WorkQueue {
  /** Each of these is waiting too. */
  private readonly urgent = new Set<string>();
  private readonly waiting = new Set<string>();
  /** Since when. */
  private readonly running = new Map<string, number>();
  private readonly timers = new Map<string, NodeJS.Timeout>();
  private readonly failures = new Map<string, number>();
  private isOpen = false;
  private turn?: NodeJS.Immediate;

  constructor(private readonly options: QueueOptions) {}

  get depth(): number {
    return this.waiting.size;
  }

  /** How long the oldest pass has been running. */
  get longestMs(): number {
    const now = performance.now();
    return now - Math.min(now, ...this.running.values());
  }

  /** Keys are collected from the beginning, and worked on from here. */
  open(): void {
    this.isOpen = true;
    this.dispatch();
  }

  close(): void {
    this.isOpen = false;
    this.timers.forEach(clearTimeout);
  }

  add(key: string, isUrgent = false): void {
    // A key that is backing off has its timer already, and changes that its own failing passes cause must not cut that short.
    if (this.failures.has(key)) return;
    this.enqueue(key, isUrgent);
  }

  private enqueue(key: string, isUrgent = false): void {
    this.waiting.add(key);
    // Before the queue opens, every key is new.
    if (isUrgent && this.isOpen) this.urgent.add(key);
    this.dispatch();
  }

  /**
   * One pass starts in each turn of the event loop, so that replies are read in between. If many began at once on a busy
   * CPU, their deadlines would pass while the replies wait, and each member that then seemed silent would cause more passes.
   * It also keeps a pass from starting in the middle of a cache's update.
   */
  private dispatch(): void {
    this.turn ??= setImmediate(() => {
      this.turn = undefined;
      const { concurrency } = this.options;
      const key = this.firstOf(this.urgent, concurrency * 1.5) ?? this.firstOf(this.waiting, concurrency);
      if (key === undefined) return;
      void this.run(key);
      this.dispatch();
    });
  }

  private firstOf(keys: Set<string>, places: number): string | undefined {
    if (!this.isOpen || this.running.size >= places) return undefined;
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
