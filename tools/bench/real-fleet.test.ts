import { kubectl, operatorPod } from "../../test/e2e/support/kube.js";
import { scenarioAlone } from "../../test/e2e/support/scenario.js";
import { until } from "../lab/until.js";
import { Fleet } from "./fleet.js";
import { GaugedOperator } from "./gauged-operator.js";
import { LIMIT_MS, printTable, spread } from "./table.js";

const SIZE = Number(process.env.QUORATE_REAL_FLEET ?? 20);
/** With the default requests, the scheduler would find no room for sixty members on three nodes of two cores. */
const SPEC = { resources: { requests: { cpu: "10m", memory: "64Mi" } } };

const deleteClusters = () => kubectl(["delete", "etcd", "--all", "--all-namespaces", "--cascade=foreground"]);

scenarioAlone(
  `real clusters: what ${SIZE} idle ones cost`,
  async (s) => {
    const scale = (to: number) => kubectl(["-n", "quorate-system", "scale", "deployment/quorate", `--replicas=${to}`]);
    // One that an earlier benchmark has left would be counted.
    await deleteClusters();
    await scale(0);
    s.finally(() => scale(1));
    await until("the installed operator has ended", async () => !(await operatorPod()));
    const [operator, stop] = [await GaugedOperator.start(), new AbortController()];
    s.finally(() => operator.stop().then(() => stop.abort()));
    const fleet = await Fleet.watch(stop.signal);
    s.finally(deleteClusters);
    const start = performance.now();
    await fleet.grow(SIZE, 4, SPEC);
    const seconds = (performance.now() - start) / 1000;
    const { memory, cores, passesPerSecond, writes } = await operator.gauge(60);
    printTable([
      ["clusters", "ready after, s", "memory, MiB", "cores", "passes a second", "writes"],
      [`${SIZE}`, seconds.toFixed(0), spread(memory, 0), cores.toFixed(3), passesPerSecond.toFixed(1), `${writes}`],
    ]);
  },
  LIMIT_MS,
);
