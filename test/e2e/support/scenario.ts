import { randomBytes } from "node:crypto";
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "@jest/globals";
import { conditionIn, TestCluster } from "./cluster.js";
import { kubectl } from "./kube.js";
import { Workload } from "./workload.js";
import { readFile } from "node:fs/promises";

/** A namespace of its own that admits only `restricted` Pods, and whatever a test makes in it. */
export class Scenario {
  readonly namespace = `test-${randomBytes(4).toString("hex")}`;
  private readonly clusters: TestCluster[] = [];
  private readonly cleanUps: (() => unknown)[] = [];
  private readonly stop = new AbortController();

  constructor(private readonly title: string) {}

  /** A handle on a cluster that does not exist yet. */
  async handle(name = "demo", namespace = this.namespace) {
    const cluster = new TestCluster(namespace, name);
    this.clusters.push(cluster);
    await cluster.watch(this.stop.signal);
    return cluster;
  }

  async cluster(spec: object = {}, name = "demo") {
    const cluster = await this.handle(name);
    await cluster.apply(spec);
    await cluster.ready();
    return cluster;
  }

  async workload(cluster: TestCluster, everyMs?: number) {
    const workload = new Workload(await cluster.endpoint(), everyMs);
    this.finally(() => workload.stop());
    await workload.wrote();
    return workload;
  }

  /** A ready cluster under a writer and a watcher. */
  async busyCluster(spec: object = {}, name = "demo") {
    const cluster = await this.cluster(spec, name);
    return { cluster, workload: await this.workload(cluster) };
  }

  async makeNamespace(name = `${this.namespace}-other`) {
    const labels = { "pod-security.kubernetes.io/enforce": "restricted" };
    await kubectl(["create", "-f", "-"], { apiVersion: "v1", kind: "Namespace", metadata: { name, labels } });
    this.finally(() => kubectl(["delete", "namespace", name, "--wait=false", "--ignore-not-found"]));
    return name;
  }

  finally(cleanUp: () => unknown) {
    this.cleanUps.unshift(cleanUp);
  }

  /** Notes a figure for the table at the end of the run. No test asserts on it. */
  note(figure: string, ms: number) {
    const lab = process.env.QUORATE_LAB;
    if (lab) appendFileSync(join(lab, "figures"), `${JSON.stringify({ figure, ms, scenario: this.title })}\n`);
  }

  async timed<T>(figure: string, work: Promise<T>) {
    const start = Date.now();
    const result = await work;
    this.note(figure, Date.now() - start);
    return result;
  }

  async run(body: (scenario: Scenario) => Promise<unknown>) {
    const start = Date.now();
    await this.makeNamespace(this.namespace);
    try {
      await body(this);
      process.stderr.write(`  passed after ${Math.round((Date.now() - start) / 1000)} s: ${this.title}\n`);
    } catch (error: any) {
      const where = error.stack?.match(/.*\/e2e\/.*/g)?.join("\n");
      process.stderr.write(
        `  FAILED: ${this.title}\n${[error.message, error.cause?.message, where, await this.story()].join("\n")}\n`,
      );
      throw error;
    } finally {
      for (const cleanUp of this.cleanUps)
        await Promise.resolve()
          .then(cleanUp)
          .catch(() => undefined);
      this.stop.abort();
    }
  }

  private async story() {
    const lines = this.clusters.flatMap(({ history, name }) =>
      history.map(
        ({ status }) =>
          `${name} ${status?.ready} ${status?.phase} ${status?.reason}: ${conditionIn(status, "Ready")?.message}`,
      ),
    );
    const log = await readFile(`${process.env.QUORATE_LAB}/log/operator-${this.namespace}`, "utf8")
      .catch(() => kubectl(["-n", "quorate-system", "logs", "deployment/quorate"]))
      .catch(() => "");
    const steps = log
      .split("\n")
      .filter((line) => line.startsWith("{") && line.includes(this.namespace))
      .map((line) => JSON.parse(line));
    const pods = await kubectl(["-n", this.namespace, "get", "pods", "-o", "wide"]);
    const changes = lines.filter((line, i) => line !== lines[i - 1]);
    return [
      ...changes.slice(-10),
      ...steps.slice(-15).map(({ time, msg, err }) => `${time} ${msg} ${err?.stack ?? ""}`),
      pods,
    ].join("\n");
  }
}

/** Scenarios of one file run side by side. */
export function scenario(title: string, body: (scenario: Scenario) => Promise<unknown>) {
  test.concurrent(title, () => new Scenario(title).run(body));
}

export function scenarioAlone(title: string, body: (scenario: Scenario) => Promise<unknown>, limitMs?: number) {
  test(title, () => new Scenario(title).run(body), limitMs);
}
