/** The features that have no benchmark of their own, each against what a person would type for a StatefulSet. */
import { setTimeout as pause } from "node:timers/promises";
import { MemberClient } from "../../src/etcd/client.js";
import type { TestCluster } from "../../test/e2e/support/cluster.js";
import { wipe } from "../../test/e2e/support/volumes.js";
import { until } from "../lab/until.js";
import { benchmark } from "./benchmark.js";
import * as byHand from "./by-hand.js";
import { underClients } from "./clients.js";
import { deleteMost, fill, LARGE_OPTIONS } from "./fill.js";
import { recover } from "./recover.js";
import { SETTLE_MS, timeUntilServing, type Side } from "./side.js";
import { StatefulSet } from "./statefulset.js";
import { inTurn, printTable, timed, versus } from "./table.js";

interface Feature {
  title: string;
  quorate: (cluster: TestCluster) => Promise<unknown>;
  byHand: (set: StatefulSet) => Promise<unknown>;
  /** Runs before the clock starts. */
  prepare?: (side: Side) => Promise<unknown>;
  /** The clock stops when the work has returned, and this is done too. */
  end?: (side: Side, work: () => Promise<unknown>) => Promise<unknown>;
  /** The work shuts clients out on purpose. */
  hasNoClients?: boolean;
}

const serve = (count: number) => (side: Side, work: () => Promise<unknown>) => timeUntilServing(side, count, work);
const hasPods = (side: Side, count: number) =>
  until(`${count} Pods are left`, () => side.pods.length === count, { everyMs: 20 });
const restartTwice = (set: StatefulSet) => byHand.restart(set).then(() => byHand.restart(set));

async function stopAndStart(side: TestCluster | StatefulSet) {
  await side.scale(0);
  await hasPods(side, 0);
  await side.scale(3);
}

async function filesShrink(side: Side) {
  for (const { metadata } of side.pods) {
    const client = new MemberClient(await side.endpoint(metadata.name));
    const hasShrunk = async () => (await client.status(60_000)).dbSize < 300 * 2 ** 20;
    await until(`${metadata.name} is defragmented`, hasShrunk, { everyMs: 100 }).finally(() => client.close());
  }
}

async function changeCertificates(cluster: TestCluster, reason: string, change: () => Promise<unknown>) {
  await change();
  await cluster.has("CertificatesReady", reason);
  await cluster.has("CertificatesReady", "CertificatesValid");
  await cluster.ready();
}

async function changeAuth(cluster: TestCluster, auth: object) {
  await cluster.patch({ auth });
  await cluster.has("UsersReady", "UsersApplied");
}

/** Each begins with the cluster that the one before has left. */
const FEATURES: Feature[] = [
  {
    title: "A restart of 3",
    quorate: (cluster) => cluster.request("restart", "now"),
    byHand: byHand.restart,
    end: serve(3),
  },
  {
    title: "A member with an emptied volume",
    quorate: (cluster) => wipe(cluster, cluster.followers[0]!),
    byHand: (set) => wipe(set, "old-2").then(() => byHand.replaceLast(set)),
    end: serve(1),
  },
  {
    title: "From 3 to 5",
    quorate: (cluster) => cluster.scale(5),
    byHand: (set) => byHand.grow(set, 3, 5),
    end: serve(2),
  },
  {
    title: "From 5 to 3",
    quorate: (cluster) => cluster.scale(3),
    byHand: (set) => byHand.shrink(set, 3),
    end: (side, work) => work().then(() => hasPods(side, 3)),
  },
  { title: "Stop and start", quorate: stopAndStart, byHand: stopAndStart, end: serve(3), hasNoClients: true },
  {
    title: "A recovery from 1 volume of 3",
    quorate: recover,
    byHand: (set) => Promise.all([wipe(set, "old-1"), wipe(set, "old-2")]).then(() => byHand.recover(set)),
    end: serve(3),
  },
  {
    title: "Turning TLS on",
    quorate: (cluster) =>
      changeCertificates(cluster, "EnablingTLS", () =>
        cluster.patch({ tls: { mode: "Auto", plaintextClients: "Allowed", caOverlapSeconds: 2 } }),
      ),
    byHand: restartTwice,
  },
  {
    title: "A new CA",
    quorate: (cluster) =>
      changeCertificates(cluster, "RotatingCA", () => cluster.kubectl(["delete", "secret", "demo-ca"])),
    byHand: restartTwice,
  },
  {
    title: "Defragmenting 500 MiB to 200",
    prepare: (side) => fill(side, 500).then(() => deleteMost(side)),
    quorate: (cluster) => cluster.patch({ maintenance: { defragmentation: { enabled: true } } }),
    byHand: byHand.defragment,
    end: (side, work) => work().then(() => filesShrink(side)),
  },
  {
    title: "Turning authentication on",
    quorate: (cluster) => changeAuth(cluster, { enabled: true }),
    byHand: byHand.enableAuth,
    hasNoClients: true,
  },
  {
    title: "Adding a user",
    quorate: (cluster) => changeAuth(cluster, { users: [{ name: "app", permissions: [{ prefix: "/app/" }] }] }),
    byHand: byHand.addUser,
    hasNoClients: true,
  },
];

benchmark("by-hand (optional): each feature, against the commands for a StatefulSet", async (s) => {
  const set = await StatefulSet.handle(s);
  const [cluster] = await Promise.all([
    s.cluster({
      tls: { mode: "Disabled" },
      options: LARGE_OPTIONS,
      storage: { size: "16Gi" },
      maintenance: { defragmentation: { enabled: false } },
    }),
    set.create({ options: LARGE_OPTIONS }),
  ]);
  // These clients have no TLS, so they outlast every change of certificates.
  const services = new Map<Side, any>([
    [cluster, await cluster.endpoint()],
    [set, await set.endpoint()],
  ]);
  const rows = [["work", "quorate, s", "by hand, s", "ratio", "quorate's pause, ms", "pause by hand, ms"]];
  try {
    for (const { title, prepare, end = (_, work) => work(), hasNoClients, ...works } of FEATURES) {
      const measure = async (side: TestCluster | StatefulSet, work: () => Promise<unknown>) => {
        await side.ready();
        await prepare?.(side);
        await pause(SETTLE_MS);
        const time = () => timed(() => end(side, work));
        return hasNoClients ? { seconds: await time(), pauseMs: undefined } : underClients(services.get(side), time);
      };
      const sides = {
        quorate: () => measure(cluster, () => works.quorate(cluster)),
        byHand: () => measure(set, () => works.byHand(set)),
      };
      const results = await inTurn(title, sides, 1);
      const [ours, theirs] = [results.quorate[0]!, results.byHand[0]!];
      rows.push([
        title,
        ...versus([ours.seconds], [theirs.seconds]),
        ...[ours, theirs].map(({ pauseMs }) => pauseMs?.toFixed(0) ?? ""),
      ]);
    }
  } finally {
    printTable(rows);
  }
});
