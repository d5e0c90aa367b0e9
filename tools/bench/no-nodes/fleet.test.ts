/** Real API server, real operator; stand-ins for the kubelets and for etcd. */
import { join } from "node:path";
import { afterAll, beforeAll, test } from "@jest/globals";
import { api } from "../../../test/e2e/support/kube.js";
import { labSettings } from "../../lab/settings.js";
import { daemon } from "../../lab/shell.js";
import { until } from "../../lab/until.js";
import { Fleet, makeNamespace } from "../fleet.js";
import { GaugedOperator } from "../gauged-operator.js";
import { LIMIT_MS, median, printTable, ratio, ROUNDS, say, spread } from "../table.js";

const PORT = 7100;
const SIZES = [1, 100, Number(process.env.QUORATE_FLEET ?? 1000)];
const [HUNG, OTHERS] = [100, 10_000];
/** The operator compares each cluster's hashes at least every two minutes. */
const WINDOW_SECONDS = 120;

const stop = new AbortController();
const standIns = async (path: string) => Number(await (await fetch(`http://127.0.0.1:${PORT}/${path}`)).text());
let fleet: Fleet;
let operator: GaugedOperator;
let passesPerSecond = 0;

beforeAll(async () => {
  const command = [process.execPath, "--import=tsx", "tools/bench/stand-ins/main.ts", String(PORT)];
  const child = daemon(command, join(labSettings().state, "log", "stand-ins"));
  stop.signal.addEventListener("abort", () => child.kill());
  await until("the stand-ins answer", async () => (await standIns("writes")) === 0);
  [fleet, operator] = [await Fleet.watch(stop.signal), await GaugedOperator.start()];
});

afterAll(async () => {
  await operator.stop();
  stop.abort();
});

async function idle(name: string, seconds: number) {
  const writes = await standIns("writes");
  const cost = await operator.gauge(seconds);
  passesPerSecond = cost.passesPerSecond;
  const figures = [spread(cost.memory, 0), cost.cores.toFixed(3), passesPerSecond.toFixed(1)];
  const row = [name, ...figures, String(cost.writes + (await standIns("writes")) - writes)];
  say(row.join(", "));
  return row;
}

async function makeOthers() {
  await makeNamespace("others");
  const contents = {
    Pod: { spec: { containers: [{ name: "app", image: "app" }] } },
    Secret: { stringData: { value: "x".repeat(2000) } },
  };
  for (let n = 0; n < OTHERS; n++) {
    const metadata = { namespace: "others", name: `other-${n}` };
    await Promise.all((["Pod", "Secret"] as const).map((kind) => api.create(kind, { metadata, ...contents[kind] })));
  }
}

async function reactions(hung: number) {
  await standIns(`hang/${hung}`);
  await until(`${hung} clusters have failed`, () => fleet.count("Running") === (SIZES.at(-1) ?? 0) - hung);
  const times: number[] = [];
  for (let n = 0; n < 20; n++) {
    // Spread out, so that they meet the hung clusters' passes in every phase.
    await new Promise((resolve) => setTimeout(resolve, 500));
    times.push(await fleet.react(n));
  }
  return times;
}

test(
  "fleet: what idle clusters cost",
  async () => {
    const rows = [["clusters", "memory, MiB", "cores", "passes a second", "writes"]];
    for (const size of SIZES) {
      const start = performance.now();
      await fleet.grow(size, 40);
      say(`${size} are ready after ${((performance.now() - start) / 1000).toFixed(0)} s`);
      rows.push(await idle(String(size), size > 100 ? WINDOW_SECONDS : WINDOW_SECONDS / 2));
    }
    await makeOthers();
    rows.push(await idle(`the same, beside ${OTHERS} other Pods and as many Secrets`, WINDOW_SECONDS / 2));
    printTable(rows);
    say(`The most memory at any moment so far was ${operator.memory("VmHWM").toFixed(0)} MiB.`);
  },
  LIMIT_MS,
);

test(
  "fleet: the time to react while others hang",
  async () => {
    const [calm, troubled] = [[] as number[], [] as number[]];
    for (let round = 0; round < Math.min(ROUNDS, 2); round++) {
      troubled.push(...(await reactions(HUNG)));
      calm.push(...(await reactions(0)));
    }
    printTable([
      ["none hangs, ms", `${HUNG} hang, ms`, "ratio"],
      [spread(calm, 0), spread(troubled, 0), ratio(troubled, calm)],
    ]);
  },
  LIMIT_MS,
);

test(
  "fleet: memory over an hour's worth of passes, made as fast as they go",
  async () => {
    await operator.stop();
    operator = await GaugedOperator.start(["--idle-checks-per-second=100"]);
    const [quarter, medians] = [(passesPerSecond * 3600) / 4, [] as string[]];
    for (let n = 1; n <= 4; n++) {
      const memory: number[] = [];
      while ((await operator.passes()) < n * quarter) memory.push(...(await operator.gauge(10)).memory);
      medians.push(median(memory).toFixed(0));
    }
    say(`Over ${await operator.passes()} passes, the median of each quarter was ${medians.join(", ")} MiB.`);
  },
  LIMIT_MS,
);
