import { KubeError } from "./errors.js";

/** Bounds on Retry-After: one reply can neither block the operator for long, nor make it retry without a pause. */
const MIN_MS = 1000;
const MAX_MS = 60_000;

/** Remembers the API server's Retry-After for each call. */
export class RetryAfter {
  private readonly refusals = new Map<string, { until: number; error: KubeError }>();

  /** The header contains a number of seconds, or a date. */
  note(call: string, error: KubeError, header = ""): void {
    const ms = /^\d+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now();
    if (![429, 503].includes(error.code) || Number.isNaN(ms)) return;
    const now = performance.now();
    for (const [old, { until }] of this.refusals) if (until <= now) this.refusals.delete(old);
    error.retryAfterMs = Math.min(Math.max(ms, MIN_MS), MAX_MS);
    this.refusals.set(call, { until: now + error.retryAfterMs, error });
  }

  /** Returns the error whose Retry-After has not passed yet for this call, with the remaining time. */
  pendingError(call: string): KubeError | undefined {
    const { until = 0, error } = this.refusals.get(call) ?? {};
    const left = Math.ceil(until - performance.now());
    if (!error || left <= 0) return undefined;
    return Object.assign(new KubeError(error.code, error.reason, error.message), { retryAfterMs: left });
  }
}
