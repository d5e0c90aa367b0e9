import { rm } from "node:fs/promises";
import { join } from "node:path";
import { expect } from "@jest/globals";
import { ageKey, bucketFor, pvcFor, requestBackup } from "../../test/e2e/support/backups.js";
import { AZURE_KEY, NO_METADATA_SERVER, startAzurite, startGCS } from "../../test/e2e/support/clouds.js";
import type { TestCluster } from "../../test/e2e/support/cluster.js";
import type { Scenario } from "../../test/e2e/support/scenario.js";
import { connect } from "../../test/etcd-client.js";
import { until } from "../lab/until.js";
import { costOf } from "./agent.js";
import { benchmark } from "./benchmark.js";
import { LARGE_OPTIONS } from "./fill.js";
import { backUpByHand, restoreByHand } from "./pipelines.js";
import { timeUntilServing, type Side } from "./side.js";
import { inTurn, LONG_ROUNDS, printTable, ROUNDS, spread, timed, versus } from "./table.js";
import { fillTo, VALUES } from "./values.js";

const SIZES = { "1 MB": 1e6, "300 MB": 300e6, "2 GiB": 2 ** 31 };
type Size = keyof typeof SIZES;

const LARGE = { replicas: 1, storage: { size: "16Gi" }, options: LARGE_OPTIONS, terminationPolicy: "Delete" };
const PLAIN = { compression: "None", encryption: null };

/** A member whose backups go to S3, compressed and encrypted. */
async function startSource(s: Scenario) {
  const key = await ageKey();
  const cluster = await s.handle();
  const bucket = await bucketFor(cluster);
  const packed = { compression: "Gzip", encryption: { recipients: [key.recipient], identitySecretName: "identity" } };
  await cluster.putSecret("identity", { identity: key.identity });
  await cluster.apply({
    ...LARGE,
    backup: { ...packed, destination: { s3: bucket.s3 }, podTemplate: NO_METADATA_SERVER },
  });
  await cluster.ready();
  const setPacking = (isPacked: boolean) =>
    cluster.patch({ backup: isPacked ? packed : PLAIN }).then(() => cluster.ready());
  return { ...key, cluster, bucket, setPacking };
}

/** The number of keys, and the values of a few. Both sides have also checked etcd's checksum. */
async function summarize(side: Side) {
  const client = connect(await side.endpoint(side.pods[0].metadata.name));
  const from = (prefix: string) => client.getAll().inRange({ start: prefix, end: "/z" }).limit(3).buffers();
  const summary = [client.getAll().prefix("/registry/").count(), from("/registry/"), from("/registry/users")];
  return Promise.all(summary).finally(() => client.close());
}

/** From `kubectl apply` until the backup has succeeded, which includes reading it back. */
async function backUp(cluster: TestCluster, name: string, spec = {}) {
  const ended = async () => {
    const { status } = await cluster.get("EtcdBackup", name);
    return ["Succeeded", "Failed"].includes(status.phase) && status;
  };
  const [seconds, { mebibytes }] = await Promise.all([
    timed(() => requestBackup(cluster, name, spec).then(() => until("the backup has ended", ended, { everyMs: 50 }))),
    costOf(cluster, `${name}-`),
  ]);
  expect(await ended()).toMatchObject({ phase: "Succeeded", message: "" });
  return { seconds, mebibytes };
}

/** The lab keeps a deleted volume's folder, and these would fill its disk. */
async function deleteWithFiles(cluster: TestCluster) {
  const volume = await cluster.volume(cluster.status.leader);
  await cluster.kubectl(["delete", "etcdclusters", cluster.name]);
  await rm(join(volume, "data"), { recursive: true });
}

/** From `kubectl apply` of a new cluster until its member takes a write. */
async function restore(s: Scenario, backupName: string, name: string, expected: unknown) {
  const copy = await s.handle(name);
  const spec = {
    ...LARGE,
    backup: { podTemplate: NO_METADATA_SERVER },
    restore: { backupName, identitySecretName: "identity" },
  };
  const [seconds, { mebibytes }] = await Promise.all([
    timeUntilServing(copy, 1, () => copy.apply(spec)),
    costOf(copy, `${name}-0-restore`),
  ]);
  expect(await summarize(copy)).toEqual(expected);
  await copy.ready();
  await deleteWithFiles(copy);
  return { seconds, mebibytes };
}

const column = (results: Record<string, number>[], name: string) => results.map((result) => result[name] ?? NaN);

async function compare(s: Scenario, values: keyof typeof VALUES, sizes: Size[]) {
  const { cluster, bucket, recipient, identity } = await startSource(s);
  const backups = [["backup", "quorate, s", "pipeline, s", "ratio", "file, MB", "pipeline's, MB", "agent's peak, MiB"]];
  const restores = [["restore", "quorate, s", "by hand, s", "ratio", "the commands alone, s", "agent's peak, MiB"]];
  for (const [n, size] of sizes.entries()) {
    const work = `${size}, ${values}`;
    await cluster.use((client) => fillTo(client, SIZES[size], VALUES[values]));
    const saved = await inTurn<string, Record<string, number>>(
      `A backup of ${work}`,
      {
        quorate: (round) => backUp(cluster, `size${n}-${round}`),
        pipeline: async () => ({ seconds: await backUpByHand(cluster, "by-hand", recipient) }),
      },
      size === "2 GiB" ? LONG_ROUNDS : ROUNDS,
    );
    const { key, sha256 } = (await cluster.get("EtcdBackup", `size${n}-0`)).status;
    const files = await bucket.listing();
    backups.push([
      work,
      ...versus(column(saved.quorate, "seconds"), column(saved.pipeline, "seconds")),
      ...[key, "by-hand"].map((name) => ((files.find(({ Key }) => Key === name)?.Size ?? NaN) / 1e6).toFixed(1)),
      spread(column(saved.quorate, "mebibytes"), 0),
    ]);

    const expected = await summarize(cluster);
    const inspect = async (side: Side) => expect(await summarize(side)).toEqual(expected);
    const restored = await inTurn<string, Record<string, number>>(
      `A restore of ${work}`,
      {
        quorate: (round) => restore(s, `size${n}-0`, `copy${n}-${round}`, expected),
        byHand: (round) => restoreByHand(cluster, `by-hand${n}-${round}`, { key, sha256, identity }, inspect),
      },
      LONG_ROUNDS,
    );
    restores.push([
      work,
      ...versus(column(restored.quorate, "seconds"), column(restored.byHand, "seconds")),
      spread(column(restored.byHand, "commands")),
      spread(column(restored.quorate, "mebibytes"), 0),
    ]);
    for (const file of await bucket.keys()) await bucket.remove(file);
  }
  printTable(backups);
  printTable(restores);
  await deleteWithFiles(cluster);
}

/** Only S3 has a pipeline to compare with, since the lab has no command-line client for the others. */
async function compareStores(s: Scenario, sizes: Size[]) {
  const { cluster, bucket, recipient, setPacking } = await startSource(s);
  const [gcs, { azure }] = await Promise.all([startGCS(s), startAzurite(s), pvcFor(cluster, "snapshots")]);
  await cluster.putSecret("azure", { AZURE_STORAGE_KEY: AZURE_KEY });
  const destinations = { s3: bucket.s3, gcs, azure, volume: { claimName: "snapshots" } };
  const rows = [
    ["backup of random values", "pipeline to S3, s", ...Object.keys(destinations).map((kind) => `${kind}, s and MiB`)],
  ];
  for (const size of sizes) {
    await cluster.use((client) => fillTo(client, SIZES[size], VALUES.random));
    for (const isPacked of [false, true]) {
      await setPacking(isPacked);
      const byHand = await backUpByHand(cluster, "by-hand", isPacked ? recipient : undefined);
      const row = [`${size}, ${isPacked ? "gzip and age" : "plain"}`, byHand.toFixed(1)];
      for (const [kind, settings] of Object.entries(destinations)) {
        const spec = { destination: { [kind]: settings }, deletionPolicy: "Delete" };
        const { seconds, mebibytes } = await backUp(cluster, `${kind}-${rows.length}`, spec);
        row.push(`${seconds.toFixed(1)} and ${mebibytes.toFixed(0)}`);
        // The stand-ins for Google and Azure keep their files in memory.
        await cluster.kubectl(["delete", "etcdbackups", "--all"]);
      }
      rows.push(row);
    }
  }
  printTable(rows);
  await deleteWithFiles(cluster);
}

const AGAINST = "against etcdctl, gzip, age, sha256sum and the reverse";

benchmark(`backup: random values, ${AGAINST}`, (s) => compare(s, "random", ["300 MB", "2 GiB"]));
benchmark(`backup: JSON, ${AGAINST}`, (s) => compare(s, "JSON", ["1 MB", "300 MB"]));
benchmark(`large-json (optional): 2 GiB, ${AGAINST}`, (s) => compare(s, "JSON", ["2 GiB"]));
benchmark("backup-memory (optional): plain and packed backups to each kind of store", (s) =>
  compareStores(s, ["300 MB", "2 GiB"]),
);
