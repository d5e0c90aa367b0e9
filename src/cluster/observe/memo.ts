/** Remembers look-ups for a while. One that fails is remembered as undefined: each only adds detail to a pass. */
export class Memo<T> {
  private readonly entries = new Map<string, { until: number; value: Promise<T | undefined> }>();

  constructor(
    private readonly ms: number,
    private readonly retryMs = 2000,
  ) {}

  get(key: string, look: () => Promise<T>): Promise<T | undefined> {
    const now = Date.now();
    const known = this.entries.get(key);
    if (known && known.until > now) return known.value;
    for (const [old, { until }] of this.entries) if (until <= now) this.entries.delete(old);
    const entry = {
      until: now + this.ms,
      value: look().catch(() => {
        entry.until = Date.now() + this.retryMs;
        return undefined;
      }),
    };
    this.entries.set(key, entry);
    return entry.value;
  }
}
