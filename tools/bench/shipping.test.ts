/** Whether the shipper keeps up with a writer that is as fast as etcd. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect } from "@jest/globals";
import { segmentsAmong } from "../../src/agent/history/segment-name.js";
import { revisionRuns } from "../../src/agent/history/windows.js";
import { ageKey, bucketFor, revisionOf, shipped } from "../../test/e2e/support/backups.js";
import type { TestCluster } from "../../test/e2e/support/cluster.js";
import { shippingTo } from "../../test/e2e/support/shipping.js";
import { installWriter } from "../lab/install/clients.js";
import { labSettings } from "../lab/settings.js";
import { run } from "../lab/shell.js";
import { until } from "../lab/until.js";
import { costOf } from "./agent.js";
import { benchmark } from "./benchmark.js";
import { inTurn, printTable, say, timed, versus } from "./table.js";

const SECONDS = 10;
const LAST_KEY = "/the-last-key";
/** `revisions` keeps the database below its quota. */
const LOADS = {
  "Puts of 100 bytes": { writers: 256, puts: 1, valueBytes: 100, revisions: 1e6 },
  "Transactions of 100 such puts": { writers: 16, puts: 100, valueBytes: 100, revisions: 15_000 },
  "Puts of 512 KiB": { writers: 8, puts: 1, valueBytes: 2 ** 19, revisions: 1500 },
};

async function login(cluster: TestCluster) {
  const secret = await cluster.secret(`${cluster.name}-client`);
  return {
    endpoint: secret.endpoint!,
    ca: secret["ca.crt"]!,
    certificate: secret["tls.crt"]!,
    key: secret["tls.key"]!,
  };
}

/** Gives the writer's revisions a second, and the seconds from its last write until `hasArrived` ends. */
async function write(cluster: TestCluster, load: object, hasArrived: (revision: number) => Promise<unknown>) {
  const input = JSON.stringify({ ...(await login(cluster)), ...load, seconds: SECONDS });
  const { revisions, seconds } = JSON.parse(await run([await installWriter()], { input }));
  const behind = await timed(async () => hasArrived(await revisionOf(cluster.put(LAST_KEY))));
  return { rate: revisions / seconds, behind };
}

/** The watcher is etcdctl. It only looks for the last key, and stores nothing. */
async function writeBesideWatcher(cluster: TestCluster, load: object) {
  const { endpoint, ca, certificate, key } = await login(cluster);
  const files = Object.entries({ cacert: ca, cert: certificate, key }).map(async ([flag, content]) => {
    const path = join(labSettings().state, `bench-${flag}`);
    await writeFile(path, content);
    return `--${flag}=${path}`;
  });
  const { revision } = await cluster.ask((client) => client.keyspace.header());
  const flags = [`--endpoints=${endpoint}`, ...(await Promise.all(files)), `--rev=${revision + 1}`];
  const watcher = spawn("etcdctl", ["watch", ...flags, "--prefix", ""], { stdio: ["ignore", "pipe", "inherit"] });
  const search = spawn("grep", ["-aqF", LAST_KEY], { stdio: [watcher.stdout, "ignore", "inherit"] });
  const found = once(search, "exit");
  return write(cluster, load, async () => expect((await found)[0]).toBe(0)).finally(() => watcher.kill());
}

benchmark("shipping: the shipper and a bare watcher, beside the fastest writer", async (s) => {
  const [cluster, plain] = [await s.handle(), await s.handle("plain")];
  const [bucket, { recipient }] = [await bucketFor(cluster), await ageKey()];
  const backup = { ...shippingTo(bucket.s3), compression: "Gzip", encryption: { recipients: [recipient] } };
  await Promise.all([cluster.apply({ replicas: 1, backup }), plain.apply({ replicas: 1 })]);
  await Promise.all([cluster.ready(), plain.ready()]);
  await shipped(cluster);
  const cost = costOf(cluster, "demo-shipper");
  const segments = async () => segmentsAmong((await bucket.keys()).map((key) => ({ key })));
  const isStored = (revision: number) =>
    until("the last write is in the store", async () => (await segments()).at(-1)!.last >= revision, { everyMs: 200 });

  const rows: string[][] = [];
  for (const [name, load] of Object.entries(LOADS)) {
    const sides = { shipper: () => write(cluster, load, isStored), watcher: () => writeBesideWatcher(plain, load) };
    const { shipper, watcher } = await inTurn(name, sides, 1);
    const both = (field: "rate" | "behind", digits: number) =>
      versus([shipper[0]![field]], [watcher[0]![field]], digits);
    rows.push([name, ...both("rate", 0), ...both("behind", 1).slice(0, 2)]);
  }
  const all = await segments();
  expect(revisionRuns(all)).toMatchObject([{ first: 2 }]);
  await cluster.patch({ backup: { continuous: { enabled: false } } });
  const late = all.filter(({ since }) => since).length;
  say(
    `the shipper's peak was ${(await cost).mebibytes.toFixed(0)} MiB, and it saw ${late} of ${all.length} segments late`,
  );
  const head = ["revisions a second, beside the shipper", "beside the watcher", "ratio"];
  printTable([["writes", ...head, "until the last is stored, s", "until the watcher has it, s"], ...rows]);
});
