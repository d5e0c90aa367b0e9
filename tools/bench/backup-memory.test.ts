import { randomBytes } from "node:crypto";
import { expect } from "@jest/globals";
import { until } from "../lab/until.js";
import { backUp, bucketFor, claimFor, requestBackup } from "../../test/e2e/support/backups.js";
import type { TestCluster } from "../../test/e2e/support/cluster.js";
import { scenarioAlone } from "../../test/e2e/support/scenario.js";
import { ratio, say } from "./table.js";

const MIB = 2 ** 20;

/** The agent logs its peak. Its Pod goes with the Job, so the log is followed from the start. */
async function peakOf(cluster: TestCluster, name: string, destination: object) {
  await requestBackup(cluster, name, { destination });
  const pod = await until(
    "the Job has a Pod",
    async () => {
      const pods = await cluster.kubectl(["get", "pods", "-l", "etcd.quorate.dev/job-of", "-o", "name"]);
      return pods.split("\n").find((each) => each.startsWith(`pod/${name}-`));
    },
    { everyMs: 20 },
  );
  const log = await until("the agent has ended", () => cluster.kubectl(["logs", "--follow", pod]), { everyMs: 20 });
  expect((await backUp(cluster, name, { destination })).phase).toBe("Succeeded");
  return JSON.parse(log.trim().split("\n").at(-1) ?? "").peakMemoryBytes / MIB;
}

scenarioAlone("the peak memory of a backup, for 50 MiB and for 500 MiB", async (s) => {
  const cluster = await s.cluster({ replicas: 1 });
  await claimFor(cluster, "snapshots");
  const destinations = { s3: { s3: (await bucketFor(cluster)).s3 }, volume: { volume: { claimName: "snapshots" } } };
  const peaks = { s3: [] as number[], volume: [] as number[] };
  let written = 0;
  for (const size of [50, 500]) {
    await cluster.use(async (client) => {
      for (; written < size; written++) await client.put(`large/${written}`).value(randomBytes(MIB)).exec();
    });
    for (const kind of ["s3", "volume"] as const)
      peaks[kind].push(await peakOf(cluster, `${kind}-${size}`, destinations[kind]));
  }
  for (const [kind, [small = 0, large = 0]] of Object.entries(peaks))
    say(`to ${kind}: ${small.toFixed(0)} MiB, then ${large.toFixed(0)} MiB, a ratio of ${ratio([large], [small])}`);
});
