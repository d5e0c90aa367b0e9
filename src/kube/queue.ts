export interface QueueOptions {
  concurrency: number;
  /** Does one pass, and gives the milliseconds until the next; undefined if none is needed. */
  work: (key: string) => Promise<number | undefined>;
  onError: (key: string, error: unknown) => void;
}

const MAX_BACK_OFF_MS = 10_000;

/** Merges duplicates, runs one pass per key at a time, bounds the passes in all, and backs off per key. */
export class WorkQueue {
  private readonly waiting = new Set<string>();
  /** Since when. */
  private readonly running = new Map<string, number>();
  private readonly timers = new Map<string, NodeJS.Timeout>();
  private readonly failures = new Map<string, number>();
  private isOpen = false;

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

  add(key: string): void {
    // A key that is backing off has its timer already, and changes that its own failing passes cause must not cut that short.
    if (this.failures.has(key)) return;
    this.enqueue(key);
  }

  private enqueue(key: string): void {
    this.waiting.add(key);
    this.dispatch();
  }

  private dispatch(): void {
    for (const key of this.waiting) {
      if (!this.isOpen || this.running.size >= this.options.concurrency) return;
      if (this.running.has(key)) continue;
      this.waiting.delete(key);
      this.running.set(key, performance.now());
      clearTimeout(this.timers.get(key));
      this.timers.delete(key);
      // Later, so that no pass starts in the middle of a cache's update.
      setImmediate(() => void this.run(key));
    }
  }

  private async run(key: string): Promise<void> {
    const failures = this.failures.get(key) ?? 0;
    this.failures.delete(key);
    const delay = await this.options.work(key).catch((error: unknown) => {
      this.options.onError(key, error);
      this.failures.set(key, failures + 1);
      this.waiting.delete(key);
      return Math.min(200 * 2 ** failures, MAX_BACK_OFF_MS);
    });
    this.running.delete(key);
    if (delay !== undefined && this.isOpen)
      this.timers.set(
        key,
        setTimeout(() => this.enqueue(key), delay),
      );
    this.dispatch();
  }
}
