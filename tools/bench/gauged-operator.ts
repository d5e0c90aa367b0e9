import { spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { openSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { api, kubectl } from "../../test/e2e/support/kube.js";
import { ROOT } from "../lab/root.js";
import { labSettings } from "../lab/settings.js";
import { until } from "../lab/until.js";

/** The lab's S3 server has the usual one. */
const PORT = 7180;
/** Linux counts CPU time in hundredths of a second. */
const TICKS = 100;
const OURS = /etcdclusters|pods|persistentvolumeclaims|services|secrets|configmaps|events|budgets|revisions/;

function sum(metrics: string, name: string, isCounted = (line: string) => line.length > 0) {
  const lines = metrics.split("\n").filter((line) => line.startsWith(`${name}{`) && isCounted(line));
  return lines.reduce((total, line) => total + Number(line.split(" ").at(-1)), 0);
}

const apiServerMetrics = () => api.transport.read({ method: "GET", path: "/metrics" });
const apiServerGauge = async (name: string) =>
  Number(new RegExp(`^${name} (.*)`, "m").exec(await apiServerMetrics())?.[1]);
const apiServerSeconds = () => apiServerGauge("process_cpu_seconds_total");
export const apiServerMiB = async () => (await apiServerGauge("process_resident_memory_bytes")) / 2 ** 20;

/** By the API server's own count. */
export async function kubernetesWrites() {
  const isWrite = (line: string) => /verb="(POST|PUT|PATCH|APPLY|DELETE)"/.test(line) && OURS.test(line);
  return sum(await apiServerMetrics(), "apiserver_request_total", isWrite);
}

/** The built operator as a process of its own, with the shipped rights and flags, and what it costs. */
export class GaugedOperator {
  private constructor(
    private readonly child: ChildProcess,
    private readonly port: number,
  ) {}

  static async start(args: string[] = [], { isSecond = false } = {}) {
    const port = PORT + Number(isSecond);
    const files = join(labSettings().state, "log", "gauged-operator");
    const config = JSON.parse(readFileSync(process.env.KUBECONFIG ?? "", "utf8"));
    const token = await kubectl(["-n", "quorate-system", "create", "token", "quorate", "--duration=8h"]);
    config.users[0].user = { token: token.trim() };
    config.contexts[0].context.namespace = "quorate-system";
    writeFileSync(`${files}.kubeconfig`, JSON.stringify(config));
    const log = openSync(files, "a");
    const command = [join(ROOT, "dist/main.js"), "--leader-elect", `--http-port=${port}`, ...args];
    const env = { ...process.env, KUBECONFIG: `${files}.kubeconfig` };
    const operator = new GaugedOperator(spawn(process.execPath, command, { env, stdio: ["ignore", log, log] }), port);
    const hasEnded = () => operator.child.exitCode !== null;
    await until("the operator is ready", async () => hasEnded() || (await fetch(`http://127.0.0.1:${port}/readyz`)).ok);
    if (hasEnded()) throw new Error(`The operator ended at its start:\n${readFileSync(files, "utf8").slice(-1000)}`);
    return operator;
  }

  /** Resident, in MiB: now, or at its highest. */
  memory(field: "VmRSS" | "VmHWM" = "VmRSS") {
    const status = readFileSync(`/proc/${this.child.pid}/status`, "utf8");
    return Number(new RegExp(`${field}:\\s*(\\d+)`).exec(status)?.[1]) / 1024;
  }

  cpuSeconds() {
    const [user, system] = readFileSync(`/proc/${this.child.pid}/stat`, "utf8").split(" ").slice(13, 15);
    return (Number(user) + Number(system)) / TICKS;
  }

  async passes() {
    return sum(await (await fetch(`http://127.0.0.1:${this.port}/metrics`)).text(), "quorate_reconcile_total");
  }

  /** What it costs for so long, while it is scraped every 30 s. */
  async gauge(seconds: number) {
    const before = { passes: await this.passes(), writes: await kubernetesWrites(), cpu: this.cpuSeconds() };
    const apiServerBefore = await apiServerSeconds();
    const [start, memory] = [performance.now(), [] as number[]];
    for (let second = 1; second < seconds; second++) {
      await pause(1000);
      if (second % 30 === 0) await this.passes();
      memory.push(this.memory());
    }
    const passes = (await this.passes()) - before.passes;
    const elapsed = (performance.now() - start) / 1000;
    return {
      cores: (this.cpuSeconds() - before.cpu) / elapsed,
      apiServerCores: ((await apiServerSeconds()) - apiServerBefore) / elapsed,
      passesPerSecond: passes / elapsed,
      writes: (await kubernetesWrites()) - before.writes,
      memory,
    };
  }

  async stop() {
    if (this.child.kill()) await once(this.child, "exit");
  }
}
