import { createHash, randomBytes } from "node:crypto";
import { mkdir, readdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { expect } from "@jest/globals";
import { labSettings } from "../../tools/lab/settings.js";
import { until } from "../../tools/lab/until.js";
import {
  backUp,
  backUpFor,
  bucketFor,
  pvcFor,
  contentOf,
  ENDPOINT,
  ended,
  lineToS3,
  requestBackup,
  resumeWatch,
  snapshotStatus,
} from "./support/backups.js";
import { conditionIn, type TestCluster } from "./support/cluster.js";
import { api } from "./support/kube.js";
import { proxyFor } from "./support/proxy.js";
import { BRISK } from "./support/rollouts.js";
import { scenario } from "./support/scenario.js";
import { overwrite, wipe } from "./support/volumes.js";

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

scenario("a backup that fails says why, and leaves nothing behind", async (s) => {
  const cluster = await s.cluster({ replicas: 1, backup: { retrySeconds: 5 } });
  const [bucket, small] = [await bucketFor(cluster), await pvcFor(cluster, "small", "1Mi", "bounded")];
  for (let n = 0; n < 4; n++) await put(cluster, `large/${n}`, randomBytes(MIB));
  await cluster.putSecret("wrong", { AWS_ACCESS_KEY_ID: "lab", AWS_SECRET_ACCESS_KEY: "not-the-password" });
  const failures = [
    [{ s3: { ...bucket.s3, credentialsSecretName: "wrong" } }, /SignatureDoesNotMatch/],
    [{ s3: { ...bucket.s3, credentialsSecretName: "absent" } }, /secret "absent" not found/],
    [{ s3: { ...bucket.s3, bucket: "no-such-bucket" } }, /NoSuchBucket/],
    [{ s3: { ...bucket.s3, endpoint: (await lineToS3(s, MIB)).endpoint } }, /ECONNRESET|EPIPE|socket hang up/],
    [{ volume: { claimName: "small" } }, /no space left on device/],
    [{ volume: { claimName: "absent" } }, /persistentvolumeclaim "absent" not found/],
    [undefined, /has no destination/],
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
  const [bucket, snapshots] = [await bucketFor(cluster), await pvcFor(cluster, "snapshots")];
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
    backup: { schedule: "0 0 * * FRI-1", destination: { s3: bucket.s3 }, retention: { count: 1 } },
  });
  await cluster.ready();
  await cluster.has("BackupReady", "ScheduleInvalid", /5-1/);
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
  await cluster.shows("BackupReady", "BackupMissed", /No backup was taken for/);
  const second = await succeeded(first.metadata.name);
  await cluster.patch({ backup: { schedule: null } });
  expect(await cluster.says("BackupMissed")).toHaveLength(1);
  expect(await cluster.get("EtcdBackup", first.metadata.name)).toBeUndefined();
  const keys = await bucket.keys();
  expect(keys).toEqual(expect.arrayContaining(kept));
  expect([keys.includes(first.status.key), keys.some((key) => key >= second.status.key)]).toEqual([false, true]);
});

scenario("a backup is tried again after an error that passes, at the store and at etcd", async (s) => {
  const cluster = await s.cluster();
  const [bucket, line] = [await bucketFor(cluster), await lineToS3(s, 0)];
  await requestBackup(cluster, "patient", { destination: { s3: { ...bucket.s3, endpoint: line.endpoint } } });
  const failure = (attempts: number) =>
    until(`${attempts} attempts have failed`, async () => {
      const { status } = await cluster.get("EtcdBackup", "patient");
      return status.attempts >= attempts && status;
    });
  const first = await failure(1);
  expect(first.message).toMatch(/^Saving (a snapshot|.*The backup is tried again at)/);
  // The member that it was taken from is gone for good.
  await cluster.request("replace", first.member);
  await cluster.reaches("has another member", ({ reason }) => reason === "ClusterReady" && !cluster.ids[first.member]);
  line.cutsAfter = undefined;
  const status = await ended(cluster, "patient");
  expect([status.phase, status.member === first.member, await cluster.said("BackupFailed")]).toEqual([
    "Succeeded",
    false,
    [],
  ]);
  expect(await bucket.keys()).toEqual([status.key, status.key.replace(/db$/, "json")]);
});

scenario("a store behind a proxy is reached through it, and the members never are", async (s) => {
  const cluster = await s.handle();
  const bucket = await bucketFor(cluster);
  const proxy = await proxyFor(s);
  const env = ["HTTPS_PROXY", "HTTP_PROXY", "https_proxy"].map((name) => ({ name, value: proxy.url }));
  await cluster.apply({ replicas: 1, backup: { destination: { s3: bucket.overTLS }, podTemplate: { spec: { env } } } });
  await cluster.ready();
  for (let n = 0; n < 10; n++) await put(cluster, `large/${n}`, randomBytes(MIB));
  expect((await backUp(cluster, "through")).message).toBe("");
  expect([...proxy.targets]).toEqual([new URL(bucket.overTLS.endpoint).host]);

  proxy.targets.clear();
  const spared = [...env, { name: "NO_PROXY", value: new URL(ENDPOINT).hostname }];
  await cluster.patch({ backup: { podTemplate: { spec: { env: spared } } } });
  expect([(await backUp(cluster, "past")).phase, [...proxy.targets]]).toEqual(["Succeeded", []]);
});

scenario("a restored snapshot with somebody's users, and one above the quota, each say what to set", async (s) => {
  const source = await s.cluster({ replicas: 1, tls: { mode: "Disabled" } }, "source");
  const [bucket, volume] = [await bucketFor(source), await source.volume("source-0")];
  for (let n = 0; n < 20; n++) await put(source, `large/${n}`, randomBytes(MIB));
  await source.etcdctl(["snapshot", "save", "/var/lib/etcd/large"]);
  for (const command of ["user add root:old", "user add app:old", "user grant-role root root", "auth enable"])
    await source.etcdctl(command.split(" "));
  await source.etcdctl(["--user=root:old", "snapshot", "save", "/var/lib/etcd/users"]);
  await bucket.put("folder/etcd-snapshot-1.gz", gzipSync(await readFile(`${volume}/large`)));
  await bucket.put("users", await readFile(`${volume}/users`));

  const [large, users] = [await s.handle("large"), await s.handle("users")];
  await large.apply({ replicas: 1, maintenance: { quota: "16Mi" }, restore: { s3: { ...bucket.s3, key: "folder" } } });
  const app = { name: "app", method: "Password", permissions: [{ prefix: "app/", access: "ReadWrite" }] };
  await users.apply({
    replicas: 1,
    auth: { enabled: true, users: [app] },
    restore: { s3: { ...bucket.s3, key: "users" } },
  });
  await large.has("Ready", "QuotaExceeded", /its quota is 16 MiB.*Raise spec.maintenance.quota/);
  await large.patch({ maintenance: { quota: "64Mi" } });
  await large.ready();
  await put(large, "fits");

  await users.has("UsersReady", "UserInvalid", /user app that quorate did not create.*spec.auth.takeOver/);
  await until(
    "no Secret holds a password",
    async () => !(await users.secret("users-client")).password && !(await users.get("Secret", "users-user-app")),
  );
  await users.patch({ auth: { takeOver: true } });
  await users.has("UsersReady", "UsersApplied");
  const { password } = await users.secret("users-user-app");
  expect(await users.etcdctl([`--user=app:${password}`, "put", "app/key", "x"])).toContain("OK");
  await users.etcdctl([`--user=root:${(await users.secret("users-client")).password}`, "user", "list"]);
});

scenario("a backup that does not start when it is restored fails, and prunes nothing", async (s) => {
  const cluster = await s.handle();
  const bucket = await bucketFor(cluster);
  await cluster.apply({
    replicas: 1,
    backup: { destination: { s3: bucket.s3 }, verify: "Restore", retention: { count: 1 } },
  });
  await cluster.ready();
  const scheduled = (name: string) => backUpFor(cluster, name, "schedule");
  const good = await scheduled("good");
  expect(good).toMatchObject({ phase: "Succeeded", verified: "Restore", message: "" });
  expect(await bucket.keys()).toEqual([good.key, good.key.replace(/db$/, "json")]);

  // etcd reads its cluster version only when it starts, so the member serves on, and its snapshots have a checksum.
  await overwrite(cluster, "demo-0", "clusterVersion3.6.0", "clusterVersion3.x.0");
  expect(await scheduled("bad")).toMatchObject({ phase: "Failed", message: expect.stringMatching(/3\.x\.0|"x"/) });
  await cluster.has("BackupReady", "BackupFailed", /The last good backup is good/);
  expect(await bucket.keys()).toContain(good.key);
  const again = await s.cluster({ replicas: 1, restore: { s3: { ...bucket.s3, key: s.namespace } } }, "again");
  expect(conditionIn(again.status, "Restored").status).toBe("True");
  await until(
    "the volumes of the Jobs are gone",
    async () => !/-work/.test(await cluster.kubectl(["get", "pvc", "-o", "name"])),
  );
});

scenario("a minor upgrade waits for a fresh backup", async (s) => {
  const cluster = await s.handle();
  const { s3 } = await bucketFor(cluster);
  const backup = { beforeUpgrade: true, destination: { s3: { ...s3, bucket: "absent" } } };
  await cluster.apply({ replicas: 1, version: "3.5.37", rollout: BRISK, backup });
  await cluster.ready();
  const { runs } = cluster;
  const { header } = await put(cluster, "just-before");
  await cluster.patch({ version: "3.6.17" });
  const { rollout } = await cluster.has("Ready", "RolloutPending", /waits for a fresh backup.*NoSuchBucket/);
  expect([rollout.state, cluster.runs]).toEqual(["Pending", runs]);

  await cluster.patch({ backup: { destination: { s3 } } });
  await cluster.reaches("is upgraded", ({ reason, version }) => reason === "ClusterReady" && version === "3.6.17");
  const { items } = await api.list({ kind: "EtcdBackup", namespace: s.namespace });
  expect(items.map(({ status }: any) => [status.phase, status.version, status.revision])).toEqual([
    ["Failed", undefined, undefined],
    ["Succeeded", "3.5.37", Number(header.revision)],
  ]);
});
