import { randomBytes } from "node:crypto";
import { readFile } from "node:fs/promises";
import { expect } from "@jest/globals";
import { ageKey, bucketFor, shipped } from "../../test/e2e/support/backups.js";
import type { TestCluster } from "../../test/e2e/support/cluster.js";
import { copyProcess } from "../../test/e2e/support/restore-job.js";
import type { Scenario } from "../../test/e2e/support/scenario.js";
import { writeSegments } from "../../test/segments.js";
import { until } from "../lab/until.js";
import { costOf } from "./agent.js";
import { benchmark, releasedNamespace } from "./benchmark.js";
import { inTurn, LONG_ROUNDS, printTable, ratio, spread, timed } from "./table.js";

const SHORT = 60_000;
const LONG = 1_000_000;
const WRITERS = 32;

/** Values of 256 random bytes under 1,000 keys. */
const nthPut = (n: number) => ({ key: Buffer.from(`key/${n % 1000}`), value: randomBytes(256) });

/** Each key's value, revision and version. */
type Content = Record<string, [value: string, revision: number, version: number]>;

async function contentOf(cluster: TestCluster): Promise<Content> {
  const { kvs } = await cluster.use((client) => client.getAll().exec());
  return Object.fromEntries(
    kvs.map((kv) => [String(kv.key), [kv.value.toString("hex"), Number(kv.mod_revision), Number(kv.version)]]),
  );
}

/** The release takes the snapshot and ships the changes, so both sides replay the same files. */
async function releasedHistory(s: Scenario) {
  const source = await s.handle("demo", await releasedNamespace(s));
  const [bucket, { recipient, identity }] = [await bucketFor(source), await ageKey()];
  const today = await s.handle("none");
  for (const each of [source, today]) await each.putSecret("identity", { identity });
  await today.putSecret("s3", await source.secret("s3"));
  const encryption = { recipients: [recipient], identitySecretName: "identity" };
  const continuous = { enabled: true, intervalSeconds: 3 };
  const backup = { destination: { s3: bucket.s3 }, compression: "Gzip", encryption, continuous };
  await source.apply({ replicas: 1, backup });
  await source.ready();
  await shipped(source);
  await source.use((client) => {
    let sent = 0;
    const writer = async () => {
      while (sent < SHORT) await client.kv.put(nthPut(sent++));
    };
    return Promise.all(Array.from({ length: WRITERS }, writer));
  });
  await shipped(source);
  expect((await bucket.keys()).filter((key) => key.endsWith(".db.gz.age"))).toHaveLength(1);
  return { source, bucket, recipient };
}

/** The most memory that the Job's etcd has had, with the pages of its database file. */
async function peakOfEtcd(cluster: TestCluster) {
  const pid = await copyProcess(cluster);
  let mebibytes = 0;
  async function hasEnded() {
    const peak = /VmHWM:\s*(\d+)/.exec(await readFile(`/proc/${pid}/status`, "utf8").catch(() => ""));
    mebibytes = peak ? Number(peak[1]) / 1024 : mebibytes;
    return !peak;
  }
  await until("the Job's etcd has ended", hasEnded, { everyMs: 200, seconds: 1800 });
  return mebibytes;
}

benchmark("replay: a restore to a point in time, against the last release", async (s) => {
  const { source, bucket, recipient } = await releasedHistory(s);
  const folder = `${source.namespace}/demo`;
  const content = await contentOf(source);

  async function restore(name: string, namespace: string, revisions: number) {
    const copy = await s.handle(name, namespace);
    const from = { s3: { ...bucket.s3, key: folder }, identitySecretName: "identity" };
    const spec = { replicas: 1, restore: { ...from, pointInTime: { revision: revisions + 1 } } };
    const [whole, agent, etcd] = await Promise.all([
      timed(() => copy.apply(spec).then(() => copy.ready())),
      costOf(copy, `${name}-0-restore`, "quorate-replay"),
      peakOfEtcd(copy),
    ]);
    expect(await contentOf(copy)).toEqual(content);
    return { seconds: agent.seconds, rate: revisions / agent.seconds, whole, agent: agent.mebibytes, etcd };
  }

  const { quorate, release } = await inTurn(
    `a replay of ${SHORT}`,
    {
      quorate: (round) => restore(`short${round}`, s.namespace, SHORT),
      release: (round) => restore(`short${round}`, source.namespace, SHORT),
    },
    LONG_ROUNDS,
  );

  // No cluster here writes a million revisions in the time that the benchmark has.
  function* laterRevisions() {
    for (let n = SHORT; n < LONG; n++) {
      const { key, value } = nthPut(n);
      const name = String(key);
      content[name] = [n >= LONG - 1000 ? value.toString("hex") : "", n + 2, content[name]![2] + 1];
      yield { changes: [{ key, value }] };
    }
  }
  const { clusterID } = source.status;
  const files = { ending: ".gz.age", recipients: [recipient], write: bucket.put };
  await writeSegments({ folder: `${folder}/${clusterID}`, clusterID, after: SHORT + 1, ...files }, laterRevisions());
  const sides = { long: (round: number) => restore(`long${round}`, s.namespace, LONG) };
  const { long } = await inTurn(`a replay of ${LONG}`, sides, LONG_ROUNDS);

  const row = (work: string, results: typeof long) => {
    const column = (field: keyof (typeof long)[number]) => results.map((result) => result[field]);
    const releaseRates = release.map(({ rate }) => rate);
    const rate = [spread(column("rate"), 0), ratio(column("rate"), releaseRates)];
    const memory = [spread(column("agent"), 0), spread(column("etcd"), 0)];
    return [work, spread(column("seconds")), ...rate, spread(column("whole")), ...memory];
  };
  printTable([
    ["revisions", "replay, s", "a second", "to the release", "whole restore, s", "agent, MiB", "etcd, MiB"],
    row("60,000, the last release", release),
    row("60,000", quorate),
    row("1,000,000", long),
  ]);
});
