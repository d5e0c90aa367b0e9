import { kubectl } from "../../test/e2e/support/kube.js";
import { scenarioAlone } from "../../test/e2e/support/scenario.js";
import { Fleet } from "./fleet.js";
import { GaugedOperator } from "./gauged-operator.js";
import { LIMIT_MS, printTable, spread } from "./table.js";

const SIZE = Number(process.env.QUORATE_REAL_FLEET ?? 20);
/** With the default requests, the scheduler would find no room for sixty members on three nodes of two cores. */
const SPEC = { resources: { requests: { cpu: "10m", memory: "64Mi" } } };

const deleteClusters = () => kubectl(["delete", "etcd", "--all", "--all-namespaces", "--cascade=foreground"]);

scenarioAlone(
  `real-fleet (optional): what ${SIZE} idle ones cost`,
  async (s) => {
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
