import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { bucketFor } from "../../test/e2e/support/backups.js";
import type { TestCluster } from "../../test/e2e/support/cluster.js";
import type { Scenario } from "../../test/e2e/support/scenario.js";
import {
  adopted,
  chartLikeSource,
  hostSource,
  mutualTLSSource,
  plainSource,
  type Source,
} from "../../test/e2e/support/sources.js";
import { labSettings } from "../lab/settings.js";
import { run } from "../lab/shell.js";
import { benchmark, operatedNamespace } from "./benchmark.js";
import { underClients } from "./clients.js";
import { timeUntilServing } from "./side.js";
import { inTurn, printTable, spread, timed } from "./table.js";

const SOURCES: Record<string, (cluster: TestCluster, s: Scenario, round: number) => Promise<Source>> = {
  "A plain StatefulSet": (cluster) => plainSource(cluster),
  "One like the Bitnami chart, with a password": chartLikeSource,
  "One with mutual TLS": (cluster) => mutualTLSSource(cluster),
  "Processes on hosts": (cluster, s, round) => hostSource(s, cluster, 7200 + 2 * round),
};

async function adopt(cluster: TestCluster, source: Source) {
  const work = () => timed(() => source.adopt({ cutover: "Auto" }).then(() => adopted(cluster, source)));
  return (await underClients(source.endpoint, work)).pauseMs;
}

/** The clients must not write from the snapshot until the new cluster's first member serves. */
async function moveBySnapshot(cluster: TestCluster, source: Source) {
  const bucket = await bucketFor(cluster);
  const file = join(labSettings().state, `${cluster.namespace}.db`);
  const seconds = await timeUntilServing(cluster, 1, async () => {
    await run(["etcdctl", `--endpoints=${source.access.endpoint}`, "snapshot", "save", file]);
    await bucket.put("source.db", await readFile(file));
    await cluster.apply({ restore: { s3: { ...bucket.s3, key: "source.db" } } });
  });
  return seconds * 1000;
}

benchmark("adoption (optional): the clients' longest pause, against a move by snapshot", async (s) => {
  let count = 0;
  const turn = (start: (typeof SOURCES)[string], move: typeof adopt) => async (round: number) => {
    const cluster = await s.handle("demo", await operatedNamespace(s, `${s.namespace}-${count++}`));
    const pauseMs = await move(cluster, await start(cluster, s, round));
    await cluster.kubectl(["delete", "etcdclusters,statefulsets", "--all"]);
    return pauseMs;
  };
  const pauses = await inTurn("adoption", {
    ...Object.fromEntries(Object.entries(SOURCES).map(([name, start]) => [name, turn(start, adopt)])),
    "Instead: a snapshot, and a new cluster from it": turn((cluster) => plainSource(cluster), moveBySnapshot),
  });
  printTable([
    ["source", "longest pause, ms"],
    ...Object.entries(pauses).map(([name, each]) => [name, spread(each, 0)]),
  ]);
});
