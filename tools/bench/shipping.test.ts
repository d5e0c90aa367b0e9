import { randomBytes } from "node:crypto";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { expect } from "@jest/globals";
import { parseSegmentKey } from "../../src/agent/history/segment-name.js";
import { Channel } from "../../src/etcd/channel.js";
import { ageKey, bucketFor, shipped } from "../../test/e2e/support/backups.js";
import type { TestCluster } from "../../test/e2e/support/cluster.js";
import { scenarioAlone, type Scenario } from "../../test/e2e/support/scenario.js";
import { labSettings } from "../lab/settings.js";
import { daemon } from "../lab/shell.js";
import { until } from "../lab/until.js";
import { costOf } from "./agent.js";
import { LIMIT_MS, printTable, ratio, ROUNDS, say, spread } from "./table.js";

const INTERVAL_SECONDS = 10;
const CONTINUOUS = { enabled: true, intervalSeconds: INTERVAL_SECONDS };
const HISTORY = 10_000;

/** Puts values of 256 bytes under 1,000 keys, from that many writers, and notes when each revision was acknowledged. */
async function write(
  cluster: TestCluster,
  { writers = 32, count = Infinity, seconds = Infinity, perSecond = Infinity },
  times = new Map<number, number>(),
) {
  const [channel, start] = [new Channel(await cluster.endpoint(cluster.status.leader)), performance.now()];
  const elapsed = () => (performance.now() - start) / 1000;
  let sent = 0;
  const writer = async () => {
    while (sent < count && elapsed() < seconds) {
      const n = sent++;
      if (n / perSecond > elapsed()) await pause((n / perSecond - elapsed()) * 1000);
      const { header }: any = await channel.call(
        "KV/Put",
        { key: Buffer.from(`key/${n % 1000}`), value: randomBytes(256) },
        30_000,
      );
      times.set(Number(header.revision), performance.now());
    }
  };
  await Promise.all(Array.from({ length: writers }, writer)).finally(() => channel.close());
  return { seconds: elapsed(), rate: sent / elapsed() };
}

/** etcdctl, which watches every key and throws what it sees away. */
async function bareWatcher(cluster: TestCluster) {
  const secret = await cluster.secret("demo-client");
  const files = Object.entries({ cacert: "ca.crt", cert: "tls.crt", key: "tls.key" }).map(async ([flag, name]) => {
    const path = join(labSettings().state, `bench-${name}`);
    await writeFile(path, secret[name]!);
    return `--${flag}=${path}`;
  });
  return daemon(
    ["etcdctl", `--endpoints=${secret.endpoint}`, ...(await Promise.all(files)), "watch", "--prefix", ""],
    "/dev/null",
  );
}

/** The most seconds for which an acknowledged write was not yet in the store, while the writing lasts. */
async function exposure(cluster: TestCluster, keys: () => Promise<string[]>) {
  const times = new Map<number, number>();
  let [most, isOver] = [0, false];
  const writing = write(cluster, { seconds: 6 * INTERVAL_SECONDS, perSecond: 1000 }, times).finally(
    () => (isOver = true),
  );
  for (; !isOver; await pause(250)) {
    const last = Math.max(...(await keys()).map((key) => parseSegmentKey(key)?.last ?? 0));
    most = Math.max(most, performance.now() - (times.get(last + 1) ?? Infinity));
  }
  return { seconds: most / 1000, rate: (await writing).rate };
}

async function shippingCluster(s: Scenario) {
  const cluster = await s.handle();
  const [bucket, { recipient, identity }] = [await bucketFor(cluster), await ageKey()];
  const encryption = { recipients: [recipient], identitySecretName: "identity" };
  await cluster.putSecret("identity", { identity });
  await cluster.apply({
    backup: { destination: { s3: bucket.s3 }, compression: "Gzip", encryption, continuous: CONTINUOUS },
  });
  await cluster.ready();
  await shipped(cluster);
  return { cluster, bucket };
}

scenarioAlone(
  "shipping: the write rate beside the shipper, and beside a bare watcher",
  async (s) => {
    const { cluster } = await shippingCluster(s);
    const rates = { starting: [] as number[], shipper: [] as number[], watcher: [] as number[] };
    const neither: number[] = [];
    const peaks: number[] = [];
    const rate = async (intervals = 2) => (await write(cluster, { seconds: intervals * INTERVAL_SECONDS })).rate;
    const besideWatcher = async () => {
      const watcher = await bareWatcher(cluster);
      return rate(1).finally(() => watcher.kill());
    };
    const stopShipper = async () => {
      await cluster.patch({ backup: { continuous: { enabled: false } } });
      await until("the shipper is gone", async () => !/shipper/.test(await cluster.kubectl(["get", "pods"])));
    };
    await stopShipper();
    await rate(1);
    // The machine's speed drifts, so each turn of the shipper lies between two of the watcher.
    for (let round = 0; round < ROUNDS; round++) {
      const before = await besideWatcher();
      await cluster.patch({ backup: { continuous: CONTINUOUS } });
      const cost = costOf(cluster, "demo-shipper");
      await shipped(cluster);
      rates.starting.push(await rate(1));
      rates.shipper.push(await rate());
      await stopShipper();
      peaks.push((await cost).mebibytes);
      rates.watcher.push((before + (await besideWatcher())) / 2);
      neither.push(await rate(0.5));
      say(
        `${rates.shipper[round]?.toFixed(0)} beside the shipper, ${rates.watcher[round]?.toFixed(0)} beside the watcher`,
      );
    }
    const toWatcher = (values: number[]) => values.map((value, round) => value / rates.watcher[round]!);
    say(`the shipper's peak was ${spread(peaks, 0)} MiB`);
    printTable([
      ["beside", "writes a second", "to the bare watcher of that round"],
      ...Object.entries({ ...rates, neither }).map(([kind, values]) => [
        kind,
        spread(values, 0),
        spread(toWatcher(values), 2),
      ]),
    ]);
  },
  LIMIT_MS,
);

scenarioAlone(
  "shipping: what would be lost, and how fast a replay is",
  async (s) => {
    const { cluster, bucket } = await shippingCluster(s);
    const oneClient = await write(cluster, { writers: 1, count: HISTORY });
    const lost = await exposure(cluster, bucket.keys);
    await write(cluster, { count: 10 * HISTORY + 1 - (await shipped(cluster)).recoverableRevision });
    await shipped(cluster);
    const replays = [];
    for (const count of [HISTORY, 10 * HISTORY]) {
      const copy = await s.handle(`copy${count}`);
      const source = { s3: { ...bucket.s3, key: `${s.namespace}/demo` }, identitySecretName: "identity" };
      await copy.apply({ replicas: 1, restore: { ...source, pointInTime: { revision: count + 1 } } });
      replays.push(await costOf(copy, `${copy.name}-0-restore`, "quorate-replay"));
      await copy.ready();
      expect(Object.keys(await copy.use((client) => client.getAll().strings()))).toHaveLength(1000);
      await copy.stop();
    }

    const [short, long] = replays as [any, any];
    say(
      `at ${lost.rate.toFixed(0)} writes a second, at most ${lost.seconds.toFixed(1)} s would be lost, for an interval of ${INTERVAL_SECONDS} s`,
    );
    printTable([
      ["work", "s", "peak, MiB", "ratio"],
      [`one client writes ${HISTORY}`, oneClient.seconds.toFixed(1), "", ratio([oneClient.seconds], [short.seconds])],
      [`replay of ${HISTORY}`, short.seconds.toFixed(1), short.mebibytes.toFixed(0), "1.00"],
      [
        `replay of ${10 * HISTORY}`,
        long.seconds.toFixed(1),
        long.mebibytes.toFixed(0),
        ratio([long.seconds], [short.seconds]),
      ],
    ]);
  },
  LIMIT_MS,
);
