import type { Endpoint } from "./endpoint.js";
import { readAilment } from "./http.js";

export const HEALTH_EVERY_MS = 5000;

/**
 * Asks one member for its `/health` again and again. That fails on an alarm and without a quorum, and costs a small
 * part of a pass. The same failure is told only once, so a port that the operator cannot reach starts no flood of passes.
 */
export class HealthWatch {
  private ailment?: string;
  private timer?: NodeJS.Timeout;

  constructor(
    private readonly onTrouble: () => void,
    private readonly everyMs = HEALTH_EVERY_MS,
  ) {}

  start(endpoint: Endpoint): void {
    this.stop();
    const timer = setTimeout(() => void look(), this.everyMs).unref();
    const look = async (): Promise<void> => {
      const ailment = await readAilment(endpoint);
      if (this.timer !== timer) return;
      timer.refresh();
      const isNew = ailment !== undefined && ailment !== this.ailment;
      this.ailment = ailment;
      if (isNew) this.onTrouble();
    };
    this.timer = timer;
  }

  stop(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
  }

  /** After this, the last failure is told again if it comes back. */
  reset(): void {
    this.stop();
    this.ailment = undefined;
  }
}
