import type { Endpoint } from "./endpoint.js";
import { readHealthFailure } from "./http.js";

export const HEALTH_EVERY_MS = 5000;

/**
 * Polls the `/health` of one member. That check fails on an alarm or without a quorum, and is much cheaper than a
 * reconcile. A repeated failure is reported only once, so an unreachable port does not cause a flood of reconciles.
 */
export class HealthWatch {
  private failure?: string;
  private timer?: NodeJS.Timeout;

  constructor(
    private readonly onTrouble: () => void,
    private readonly everyMs = HEALTH_EVERY_MS,
  ) {}

  start(endpoint: Endpoint): void {
    this.stop();
    const timer = setTimeout(() => void poll(), this.everyMs).unref();
    const poll = async (): Promise<void> => {
      const failure = await readHealthFailure(endpoint);
      if (this.timer !== timer) return;
      timer.refresh();
      const isNew = failure !== undefined && failure !== this.failure;
      this.failure = failure;
      if (isNew) this.onTrouble();
    };
    this.timer = timer;
  }

  stop(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
  }

  /** Stops polling and forgets the last failure, so that it is reported again if it recurs. */
  reset(): void {
    this.stop();
    this.failure = undefined;
  }
}
