import { createHash, randomBytes } from "node:crypto";
import { mkdir, readdir, readFile, writeFile } from "node:fs/promises";
import { connect, createServer, type AddressInfo } from "node:net";
import { join } from "node:path";
import { expect } from "@jest/globals";
import { HUB, S3_PORTS } from "../../tools/lab/network.js";
import { labSettings } from "../../tools/lab/settings.js";
import { until } from "../../tools/lab/until.js";
import {
  backUp,
  bucketFor,
  claimFor,
  contentOf,
  ENDPOINT,
  ended,
  resumeWatch,
  snapshotStatus,
} from "./support/backups.js";
import { conditionIn, type TestCluster } from "./support/cluster.js";
import { api } from "./support/kube.js";
import { scenario, type Scenario } from "./support/scenario.js";
import { wipe } from "./support/volumes.js";

const MIB = 2 ** 20;
const filesIn = async (folder: string) =>
  (await readdir(folder, { recursive: true, withFileTypes: true }))
    .filter((entry) => entry.isFile())
    .map(({ name }) => name);
const put = (cluster: TestCluster, key: string, value: string | Buffer = "x") =>
  cluster.use((client) => client.put(key).value(value).exec());

scenario("a backup to S3 is verified, and a new cluster restores from it once", async (s) => {
  const [cluster, again] = await Promise.all([s.handle("orders"), s.handle("orders-again")]);
  const bucket = await bucketFor(cluster, "etcd-backups");
  const example = (await readFile("deploy/examples/backup.yaml", "utf8")).replace("https://s3.example.com", ENDPOINT);
  const [clusterPart, backupPart] = example.split("---");
  await cluster.kubectl(["apply", "-f", "-"], clusterPart);
  await cluster.kubectl(["apply", "-f", "deploy/examples/restore.yaml"]);
  await again.has("Restored", "RestoreFailed", /there is no EtcdBackup first/);
  await cluster.ready();
  await put(cluster, "plain", "value");
  const lease = await cluster.use(async (client) => {
    const { ID } = await client.leaseClient.leaseGrant({ TTL: 3600 });
    await client.kv.put({ key: Buffer.from("leased"), value: Buffer.from("x"), lease: ID });
    return ID;
  });
  await cluster.kubectl(["apply", "-f", "-"], backupPart);
  const status = await ended(cluster, "first");
  const key = new RegExp(`^${s.namespace}/orders/${cluster.status.clusterID}/\\d{8}T\\d{6}Z\\.db$`);
  expect(status).toMatchObject({
    phase: "Succeeded",
    version: "3.6.17",
    key: expect.stringMatching(key),
    url: `s3://etcd-backups/${status.key}`,
  });
  expect(cluster.followers).toContain(status.member);
  const [file, path] = [await bucket.get(status.key), join(labSettings().state, `${s.namespace}.db`)];
  await writeFile(path, file);
  expect([file.length, createHash("sha256").update(file).digest("hex")]).toEqual([status.sizeBytes, status.sha256]);
  expect((await snapshotStatus(path)).revision).toBe(status.revision);
  expect(JSON.parse(String(await bucket.get(status.key.replace(/db$/, "json"))))).toMatchObject({
    sha256: status.sha256,
  });
  await cluster.has("BackupReady", "BackupSucceeded");
  const lastRevision = Number((await put(cluster, "too-late")).header.revision);

  await again.expectWhole(3);
  expect(await contentOf(again)).toEqual({ plain: "value", leased: "x" });
  const { keys, grantedTTL } = await again.use((client) =>
    client.leaseClient.leaseTimeToLive({ ID: lease, keys: true }),
  );
  expect([keys.map(String), grantedTTL, conditionIn(again.status, "Restored").status]).toEqual([
    ["leased"],
    "3600",
    "True",
  ]);
  expect(Number((await resumeWatch(again, lastRevision)).compact_revision)).toBeGreaterThan(lastRevision);
  expect(Number((await put(again, "since")).header.revision)).toBeGreaterThan(lastRevision);

  const { clusterID } = again.status;
  await wipe(again, "orders-again-0");
  await again.reaches("is repaired", ({ ready }) => ready === "3/3" && again.ids["orders-again-3"]);
  await again.kubectl(["delete", "etcd/orders-again", "configmap/orders-again-state", "--cascade=foreground"]);
  await again.kubectl(["apply", "-f", "deploy/examples/restore.yaml"]);
  await again.expectWhole(3);
  expect([again.status.clusterID, await contentOf(again)]).toEqual([
    clusterID,
    { plain: "value", leased: "x", since: "x" },
  ]);
});

/** Leads to the S3 server, and cuts every connection once a MiB has gone through it. */
async function brokenLine(s: Scenario) {
  const server = createServer((socket) => {
    const onward = connect(S3_PORTS.http, HUB);
    for (const end of [socket, onward])
      end.on("error", () => undefined).on("close", () => [socket, onward].map((each) => each.destroy()));
    socket
      .on("data", () => socket.bytesRead > MIB && socket.destroy())
      .pipe(onward)
      .pipe(socket);
  });
  await new Promise<void>((resolve) => server.listen(0, HUB, resolve));
  s.finally(() => server.close());
  return `http://${HUB}:${(server.address() as AddressInfo).port}`;
}

scenario("a backup that fails says why, and leaves nothing behind", async (s) => {
  const cluster = await s.cluster({ replicas: 1 });
  const [bucket, small] = [await bucketFor(cluster), await claimFor(cluster, "small", "1Mi", "bounded")];
  for (let n = 0; n < 4; n++) await put(cluster, `large/${n}`, randomBytes(MIB));
  await cluster.putSecret("wrong", { AWS_ACCESS_KEY_ID: "lab", AWS_SECRET_ACCESS_KEY: "not-the-password" });
  const failures = [
    [{ s3: { ...bucket.s3, credentialsSecretName: "wrong" } }, /SignatureDoesNotMatch/],
    [{ s3: { ...bucket.s3, credentialsSecretName: "absent" } }, /secret "absent" not found/],
    [{ s3: { ...bucket.s3, bucket: "no-such-bucket" } }, /NoSuchBucket/],
    [{ s3: { ...bucket.s3, endpoint: await brokenLine(s) } }, /ECONNRESET|EPIPE|socket hang up/],
    [{ volume: { claimName: "small" } }, /no space left on device/],
    [{ volume: { claimName: "absent" } }, /persistentvolumeclaim "absent" not found/],
    [undefined, /names a destination/],
  ] as const;
  for (const [n, [destination, cause]] of failures.entries()) {
    const failed = { phase: "Failed", message: expect.stringMatching(cause) };
    expect(await backUp(cluster, `bad-${n}`, { destination })).toMatchObject(failed);
  }
  const status = await cluster.has("BackupReady", "BackupFailed", /bad-6 failed/);
  await cluster.says("BackupFailed", failures.length);
  expect([status.reason, (await cluster.events("BackupFailed"))[0].count]).toEqual(["ClusterReady", failures.length]);
  expect([await bucket.keys(), await bucket.uploads(), await filesIn(small)]).toEqual([[], [], []]);
  expect(JSON.stringify(await api.list({ kind: "EtcdBackup", namespace: s.namespace }))).not.toContain(
    "not-the-password",
  );
});

scenario("backups with authentication on go to a volume and over TLS; a damaged one starts no cluster", async (s) => {
  const open = { tls: { clientAuth: "Disabled" }, version: "3.5.15" };
  const [cluster, other] = await Promise.all([
    s.cluster({ replicas: 1, auth: { enabled: true } }),
    s.cluster({ replicas: 1, auth: { enabled: true }, ...open }, "other"),
  ]);
  const [bucket, snapshots] = [await bucketFor(cluster), await claimFor(cluster, "snapshots")];
  await Promise.all([put(cluster, "from", "demo"), put(other, "from", "other")]);
  const [onVolume, inBucket] = await Promise.all([
    backUp(cluster, "on-volume", { destination: { volume: { claimName: "snapshots", path: "/$(HOME) x/" } } }),
    backUp(other, "in-bucket", { destination: { s3: { ...bucket.overTLS, prefix: "a/" } }, deletionPolicy: "Delete" }),
  ]);
  expect([onVolume.message, inBucket.message, onVolume.phase, inBucket.phase]).toEqual([
    "",
    "",
    "Succeeded",
    "Succeeded",
  ]);
  expect((await snapshotStatus(join(snapshots, onVolume.key))).revision).toBe(onVolume.revision);
  expect(onVolume.key).toMatch(/^\$\(HOME\) x\/test-/);

  const good = await readFile(join(snapshots, onVolume.key));
  await mkdir(join(snapshots, "bad"));
  await writeFile(join(snapshots, "bad/short.db"), good.subarray(0, -32));
  await writeFile(
    join(snapshots, "bad/flipped.db"),
    Buffer.concat([good.subarray(0, 9000), Buffer.from("flip"), good.subarray(9004)]),
  );
  const restored = await s.handle("restored");
  for (const [path, cause] of [
    ["nowhere", /no such file/],
    ["bad/short.db", /cut short/],
    ["bad/flipped.db", /is damaged/],
  ] as const) {
    await restored.apply({ replicas: 1, restore: { volume: { claimName: "snapshots", path } } });
    await restored.has("Ready", "RestoreFailed", cause);
  }
  expect(restored.podHistory).toEqual([]);
  // The folder's newest, from the bucket alone, on the version that wrote it.
  await restored.apply({ replicas: 1, version: "3.5.6", restore: { s3: { ...bucket.overTLS, key: "a" } } });
  await restored.expectWhole(1);
  expect(await contentOf(restored)).toEqual({ from: "other" });

  await cluster.kubectl(["delete", "etcdbackup", "--all"]);
  expect([await bucket.keys(), (await filesIn(snapshots)).length]).toEqual([[], 4]);
});

scenario("a snapshot that etcdctl made restores, and so does a copy of a member's database", async (s) => {
  const cluster = await s.cluster({ replicas: 1, tls: { mode: "Disabled" } });
  const [bucket, volume] = [await bucketFor(cluster), await cluster.volume("demo-0")];
  await put(cluster, "made", "elsewhere");
  await cluster.etcdctl(["snapshot", "save", "/var/lib/etcd/by-hand"]);
  await bucket.put("by-hand", await readFile(`${volume}/by-hand`));
  await bucket.put("raw.db", await readFile(`${volume}/data/member/snap/db`));
  const sources = [
    { version: "3.7.5", restore: { s3: { ...bucket.s3, key: "by-hand" } } },
    { restore: { s3: { ...bucket.s3, key: "raw.db" }, skipHashCheck: true } },
  ];
  const copies = await Promise.all(sources.map((source, n) => s.cluster({ replicas: 1, ...source }, `copy${n}`)));
  expect(await Promise.all(copies.map(contentOf))).toEqual([{ made: "elsewhere" }, { made: "elsewhere" }]);
});

scenario("a schedule makes backups, prunes only its own, and tells of one that it missed", async (s) => {
  const cluster = await s.handle();
  const bucket = await bucketFor(cluster);
  await cluster.apply({
    replicas: 1,
    backup: { schedule: "61 * * * *", destination: { s3: bucket.s3 }, retention: { count: 1 } },
  });
  await cluster.ready();
  await cluster.has("BackupReady", "ScheduleInvalid", /61/);
  const manual = await backUp(cluster, "by-hand");
  const foreign = manual.key.replace(/[^/]*$/, "20200101T000000Z.db");
  await bucket.put(foreign, "somebody else's");
  const kept = await bucket.keys();

  const scheduled = async (): Promise<any[]> =>
    (await api.list({ kind: "EtcdBackup", namespace: s.namespace }, { labelSelector: "etcd.quorate.dev/scheduled" }))
      .items;
  const succeeded = (but = "") =>
    until(
      "a scheduled backup has succeeded",
      async () =>
        (await scheduled()).find(({ metadata, status }) => status?.phase === "Succeeded" && metadata.name !== but),
      { everyMs: 1000 },
    );
  await cluster.patch({ backup: { schedule: "* * * * *" } });
  const first = await succeeded();
  await cluster.patch({ paused: true });
  await until(
    "two times have passed",
    () => Date.now() > Date.parse(first.metadata.annotations["etcd.quorate.dev/due"]) + 150_000,
  );
  await cluster.patch({ paused: false });
  await cluster.shows("BackupReady", "BackupMissed", /No backup was made for/);
  const second = await succeeded(first.metadata.name);
  await cluster.patch({ backup: { schedule: null } });
  expect(await cluster.says("BackupMissed")).toHaveLength(1);
  expect(await cluster.get("EtcdBackup", first.metadata.name)).toBeUndefined();
  const keys = await bucket.keys();
  expect(keys).toEqual(expect.arrayContaining(kept));
  expect([keys.includes(first.status.key), keys.some((key) => key >= second.status.key)]).toEqual([false, true]);
});
