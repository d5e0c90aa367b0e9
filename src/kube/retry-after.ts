import { KubeError } from "./errors.js";

/** No single reply can silence the operator for long, and none can make it ask without a pause. */
const LEAST_MS = 1000;
const MOST_MS = 60_000;

/** Remembers, for each call, until when the API server has asked not to be sent it again. */
export class RetryAfter {
  private readonly refusals = new Map<string, { until: number; error: KubeError }>();

  /** The header holds a number of seconds, or a date. */
  note(call: string, error: KubeError, header = ""): void {
    const ms = /^\d+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now();
    if (![429, 503].includes(error.code) || Number.isNaN(ms)) return;
    const now = performance.now();
    for (const [old, { until }] of this.refusals) if (until <= now) this.refusals.delete(old);
    error.retryAfterMs = Math.min(Math.max(ms, LEAST_MS), MOST_MS);
    this.refusals.set(call, { until: now + error.retryAfterMs, error });
  }

  /** The refusal that still stands for a call, with the time that is left of it. */
  standing(call: string): KubeError | undefined {
    const { until = 0, error } = this.refusals.get(call) ?? {};
    const left = Math.ceil(until - performance.now());
    if (!error || left <= 0) return undefined;
    return Object.assign(new KubeError(error.code, error.reason, error.message), { retryAfterMs: left });
  }
}
