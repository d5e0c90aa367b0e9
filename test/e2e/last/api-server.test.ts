import { expect } from "@jest/globals";
import { killAPIServer } from "../../../tools/lab/faults.js";
import { until } from "../../../tools/lab/until.js";
import { operatorPod } from "../support/kube.js";
import { scenarioAlone } from "../support/scenario.js";

scenarioAlone("the API server is away for longer than the Lease and every timeout", async (s) => {
  const { cluster, workload } = await s.busyCluster({ replicas: 2, repair: { unhealthyTimeoutSeconds: 5 } });
  const [{ ids }, { status }] = [cluster, await operatorPod()];
  const ask = async (path: string) => (await fetch(`http://${status.podIP}:8080${path}`)).status;
  const startTime = async () =>
    /^process_start_time_seconds .*/m.exec(await (await fetch(`http://${status.podIP}:8080/metrics`)).text())?.[0];
  const started = await startTime();
  expect([await ask("/healthz"), await ask("/readyz"), started]).toEqual([200, 200, expect.any(String)]);

  const revive = await killAPIServer();
  s.finally(revive);
  // At two and a half writes a second, this is how long it stays away.
  await workload.wrote(2.5 * Number(process.env.QUORATE_OUTAGE_SECONDS ?? 18));
  expect([await ask("/healthz"), await ask("/readyz")]).toEqual([200, 503]);
  await revive();
  await until("the operator is ready again", async () => (await ask("/readyz")) === 200);
  expect((await cluster.ask((client) => client.list(true, 10_000))).map(({ id }) => id).sort()).toEqual(
    Object.values(ids).sort(),
  );
  await cluster.scale(1);
  await cluster.reaches("has shrunk", ({ ready }) => ready === "1/1");
  expect(await startTime()).toBe(started);
  await workload.expectNothingLost();
});
