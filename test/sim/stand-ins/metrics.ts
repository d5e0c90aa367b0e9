/** Stands in for `src/controller/metrics.ts`, to which the controller tells each reconcile, step and status. */
import type { Metrics as RealMetrics } from "../../../src/controller/metrics.js";
import type { Report } from "../../../src/controller/readings.js";
import type { Outcome } from "../../../src/plan/outcome.js";
import type { Step } from "../../../src/plan/step.js";
import { current } from "./current.js";

export class Metrics implements Partial<RealMetrics> {
  private readonly operator = current.operator;

  timed<T>(reconcile: () => Promise<T>): Promise<T> {
    return this.operator.reconcile(reconcile as () => Promise<number>) as Promise<T>;
  }

  looked(_: string, report: Report): void {
    this.operator.reported(report);
  }

  stepped(_: string, step: Step, outcome: Outcome): void {
    this.operator.ended(step, outcome);
  }

  forget(): void {}
}
