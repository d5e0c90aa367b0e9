import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from "prom-client";
import type { Outcome } from "../plan/outcome.js";
import type { Step } from "../plan/step.js";
import { READINGS, type Report, type Sample } from "./readings.js";

const PREFIX = "quorate_";
const CLUSTER = ["namespace", "etcd_cluster"];

/** People's queries hold these values of the label `kind`, so they stay whatever the code calls a step. */
const KIND_LABELS: Partial<Record<Step["kind"], string>> = {
  WriteStoredState: "WriteLedger",
  CreatePVC: "CreateClaim",
  GrowPVC: "GrowClaim",
  DeletePVC: "DeleteClaim",
  SetInitialCluster: "SetTicket",
  StartRestoreJob: "StartSeedJob",
  DeleteRestoreJob: "DeleteSeedJob",
  ApplyChange: "Mend",
  CreateCA: "Mend",
  WriteKeyring: "Mend",
  WriteSecret: "Mend",
  RefreshSecretVolume: "Mend",
};

function clusterLabels(key: string, others: Record<string, string> = {}): Record<string, string> {
  const [namespace = "", name = ""] = key.split("/");
  return { namespace, etcd_cluster: name, ...others };
}

/** Only the leader has a cluster's series, and only while that cluster exists. */
export class Metrics {
  readonly registry = new Registry();
  /** By cluster, the samples of each reading. The observation that they were taken from is many times their size. */
  private readonly samples = new Map<string, Sample[][]>();
  /** By cluster, the labels of its counted steps. */
  private readonly counted = new Map<string, Map<string, Record<string, string>>>();
  private readonly steps = new Counter(
    this.options("steps_total", "Steps, by their kind and result.", [...CLUSTER, "kind", "result"]),
  );
  private readonly joins = new Histogram({
    ...this.options("join_duration_seconds", "From the creation of a member's PVC to its promotion.", CLUSTER),
    buckets: [5, 10, 30, 60, 300, 1800],
  });
  private readonly reconciles = new Counter(
    this.options("reconcile_total", "Reconciles, by their result.", ["result"]),
  );
  private readonly reconcileTimes = new Histogram({
    ...this.options("reconcile_duration_seconds", "How long a reconcile takes.", []),
    buckets: [0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30],
  });

  constructor(process: { queueDepth: () => number; isLeading: () => boolean }) {
    this.gauge(this.options("queue_depth", "Clusters that wait for a reconcile.", []), (gauge) =>
      gauge.set(process.queueDepth()),
    );
    this.gauge(this.options("leader", "1 while this operator acts.", []), (gauge) =>
      gauge.set(Number(process.isLeading())),
    );
    for (const [index, [name, { help, labels }]] of Object.entries(READINGS).entries()) {
      this.gauge(this.options(name, help, [...CLUSTER, ...labels]), (gauge) => {
        for (const [key, samples] of process.isLeading() ? this.samples : [])
          for (const [value, own] of samples[index] ?? []) gauge.set(clusterLabels(key, own), value);
      });
    }
    for (const result of ["success", "error"]) this.reconciles.inc({ result }, 0);
  }

  /** Adds Node.js' own metrics. They keep timers running, so they are collected only if the metrics are served. */
  watchProcess(): void {
    collectDefaultMetrics({ register: this.registry, eventLoopMonitoringPrecision: 200 });
  }

  looked(key: string, report: Report): void {
    const samples = Object.values(READINGS).map(({ of }) => of(report));
    this.samples.set(key, samples);
  }

  stepped(key: string, step: Step, outcome: Outcome): void {
    const labels = clusterLabels(key, { kind: KIND_LABELS[step.kind] ?? step.kind, result: outcome.kind });
    this.steps.inc(labels);
    const known = this.counted.get(key) ?? new Map<string, Record<string, string>>();
    this.counted.set(key, known.set(`${labels.kind} ${labels.result}`, labels));
    const since = step.kind === "Promote" && outcome.kind === "Done" ? step.member.pvc?.createdAt : undefined;
    if (since) this.joins.observe(clusterLabels(key), (Date.now() - since) / 1000);
  }

  async timed<T>(reconcile: () => Promise<T>): Promise<T> {
    const stop = this.reconcileTimes.startTimer();
    try {
      const result = await reconcile();
      this.reconciles.inc({ result: "success" });
      return result;
    } catch (error) {
      this.reconciles.inc({ result: "error" });
      throw error;
    } finally {
      stop();
    }
  }

  forget(key: string): void {
    for (const labels of this.counted.get(key)?.values() ?? []) this.steps.remove(labels);
    this.joins.remove(clusterLabels(key));
    this.counted.delete(key);
    this.samples.delete(key);
  }

  private options(
    name: string,
    help: string,
    labelNames: string[],
  ): ConstructorParameters<typeof Gauge>[0] & { collect?: undefined } {
    return { name: PREFIX + name, help, labelNames, registers: [this.registry] };
  }

  /** The series of such a gauge exist only during a scrape, because a large fleet has tens of thousands. */
  private gauge(options: ConstructorParameters<typeof Gauge>[0], fill: (gauge: Gauge) => void): void {
    const gauge: Gauge = new Gauge({
      ...options,
      collect() {
        gauge.reset();
        fill(gauge);
        setImmediate(() => gauge.reset());
      },
    });
  }
}
