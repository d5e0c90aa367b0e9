import { setTimeout as pause } from "node:timers/promises";
import { expect } from "@jest/globals";
import { backUp, bucketFor, grown, pvcFor, requestRestore } from "../../test/e2e/support/backups.js";
import type { TestCluster } from "../../test/e2e/support/cluster.js";
import { CONFINED } from "../../test/e2e/support/obstacles.js";
import type { Scenario } from "../../test/e2e/support/scenario.js";
import { PAUSE_IMAGE } from "../lab/images/catalog.js";
import { until } from "../lab/until.js";
import { benchmark, releasedNamespace } from "./benchmark.js";
import { recover } from "./recover.js";
import { serving, SETTLE_MS, timeUntilServing } from "./side.js";
import { StatefulSet } from "./statefulset.js";
import { inTurn, LONG_ROUNDS, printTable, ROUNDS, timed, versus } from "./table.js";

const HEAD = ["work", "instead", "quorate, s", "instead, s", "ratio"];

async function create(cluster: TestCluster, storageClassName: string) {
  const spec = { storage: { storageClassName }, terminationPolicy: "Delete" };
  const seconds = await timeUntilServing(cluster, 3, () => cluster.apply(spec));
  await cluster.ready();
  return seconds;
}

async function grow(cluster: TestCluster) {
  const seconds = await timeUntilServing(cluster, 2, () => cluster.scale(5));
  await cluster.ready();
  expect(await cluster.ask((client) => client.list(true, 5000))).toHaveLength(5);
  return seconds;
}

async function remove(cluster: TestCluster) {
  await cluster.kubectl(["delete", "etcdclusters", cluster.name]);
  await until("its Pods are gone", () => cluster.pods.length === 0);
}

async function createStatefulSet(s: Scenario, storageClassName: string) {
  const set = await StatefulSet.handle(s);
  return set.create({ storageClassName }).finally(() => set.delete());
}

/** From the creation of a PVC's first consumer until the PVC is bound. */
async function waitForVolume(cluster: TestCluster, name: string) {
  await pvcFor(cluster, name, "1Gi", "slow");
  const spec = {
    containers: [{ name, image: PAUSE_IMAGE, securityContext: CONFINED }],
    volumes: [{ name, persistentVolumeClaim: { claimName: name } }],
    securityContext: { runAsNonRoot: true, runAsUser: 1001, seccompProfile: { type: "RuntimeDefault" } },
    terminationGracePeriodSeconds: 1,
  };
  await cluster.kubectl(["create", "-f", "-"], { apiVersion: "v1", kind: "Pod", metadata: { name }, spec });
  const isBound = async () => (await cluster.get("PersistentVolumeClaim", name)).status.phase === "Bound";
  return timed(() => until("the PVC is bound", isBound, { everyMs: 100 }));
}

/** From the first write that the new cluster takes, until all three of its members have taken one. */
async function growBack(cluster: TestCluster, begin: () => Promise<unknown>) {
  const { pods, status } = cluster;
  await begin();
  await serving(cluster, 1, pods);
  const seconds = await timed(() => serving(cluster, 3, pods));
  await grown(cluster, 3, status.clusterID);
  expect(await cluster.read("kept")).toBe("x");
  return seconds;
}

async function onSlowVolumes(cluster: TestCluster, s3: object) {
  const created = await create(cluster, "slow");
  await cluster.put("kept");
  await backUp(cluster, cluster.name, { destination: { s3 } });
  const restored = await growBack(cluster, () => requestRestore(cluster, cluster.name, { backupName: cluster.name }));
  const recovered = await growBack(cluster, () => recover(cluster));
  await pause(SETTLE_MS);
  return { created, restored, recovered, grew: await grow(cluster).finally(() => remove(cluster)) };
}

benchmark("slow-volumes: joins on volumes that take 20 s, against a StatefulSet and one volume's wait", async (s) => {
  const any = await s.handle();
  const { s3 } = await bucketFor(any);
  const work = "on slow volumes";
  // Both sides mostly wait, so they run at the same time. The volume's wait comes first, so their Pods start at different times.
  const [{ quorate }, { volume, set }] = await Promise.all([
    inTurn(work, { quorate: async (round) => onSlowVolumes(await s.handle(`slow${round}`), s3) }, LONG_ROUNDS),
    inTurn(
      work,
      { volume: (round) => waitForVolume(any, `volume${round}`), set: () => createStatefulSet(s, "slow") },
      2 * LONG_ROUNDS,
    ),
  ]);
  const ours = (step: keyof (typeof quorate)[number]) => quorate.map((round) => round[step]);
  printTable([
    HEAD,
    ["A new cluster of 3", "A parallel StatefulSet", ...versus(ours("created"), set)],
    ["From 3 to 5", "One volume's wait", ...versus(ours("grew"), volume)],
    ["Growing back to 3 after a restore", "One volume's wait", ...versus(ours("restored"), volume)],
    ["Growing back to 3 after a recovery", "One volume's wait", ...versus(ours("recovered"), volume)],
  ]);
});

benchmark(
  "ready-volumes: joins on volumes that are ready at once, against the release and a StatefulSet",
  async (s) => {
    const namespaces = { today: s.namespace, released: await releasedNamespace(s) };
    const createAndGrow = (namespace: string) => async (round: number) => {
      const cluster = await s.handle(`ready${round}`, namespace);
      // A kubelet looks at its containers once a second, and the rounds should meet every phase of that.
      const offsetMs = (1000 * round) / ROUNDS;
      await pause(offsetMs);
      const created = await create(cluster, "local");
      await pause(SETTLE_MS + offsetMs);
      return { created, grew: await grow(cluster).finally(() => remove(cluster)) };
    };
    const work = "on ready volumes";
    const { today, released } = await inTurn(work, {
      today: createAndGrow(namespaces.today),
      released: createAndGrow(namespaces.released),
    });
    const { set } = await inTurn(work, { set: () => createStatefulSet(s, "local") }, LONG_ROUNDS);
    const [created = [], createdBefore = []] = [today, released].map((rounds) => rounds.map((round) => round.created));
    const [grew = [], grewBefore = []] = [today, released].map((rounds) => rounds.map((round) => round.grew));
    printTable([
      HEAD,
      ["A new cluster of 3", "A parallel StatefulSet", ...versus(created, set)],
      ["A new cluster of 3", "The last release", ...versus(created, createdBefore)],
      ["From 3 to 5", "The last release", ...versus(grew, grewBefore)],
    ]);
  },
);
