import { randomBytes } from "node:crypto";
import { mkdir, readdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect } from "@jest/globals";
import { labSettings } from "../../tools/lab/settings.js";
import { until } from "../../tools/lab/until.js";
import {
  ageKey,
  backUp,
  bucketFor,
  contentOf,
  ended,
  grown,
  lineToS3,
  requestRestore,
  restore,
  resumeWatch,
  revisionOf,
  snapshotStatus,
} from "./support/backups.js";
import type { TestCluster } from "./support/cluster.js";
import { pluginFromSource } from "./support/plugin.js";
import { runbook } from "./support/runbook.js";
import { scenario } from "./support/scenario.js";
import { wipe } from "./support/volumes.js";

const failedWith = (cause: RegExp) => ({ phase: "Failed", message: expect.stringMatching(cause) });

/** A failed restore leaves the members as they were, and no claim or Job of its own. */
async function expectUntouched(cluster: TestCluster, runs: unknown[][]) {
  const names = String(runs.map(([name]) => name));
  await until("its claim is gone", async () => String(await cluster.names("PersistentVolumeClaim")) === names);
  await cluster.ready();
  expect([cluster.runs, await cluster.names("Job")]).toEqual([runs, []]);
}

scenario("an EtcdRestore puts a running cluster back to an encrypted backup, once", async (s) => {
  const cluster = await s.handle();
  const [bucket, key, other] = [await bucketFor(cluster), await ageKey(), await ageKey()];
  const encryption = { recipients: [key.recipient], identitySecretName: "identity" };
  const backup = { destination: { s3: bucket.s3 }, compression: "Gzip", encryption, verify: "Restore" };
  await cluster.apply({ auth: { enabled: true }, backup });
  await cluster.ready();
  const revision = await revisionOf(cluster.put("kept", "a-plain-value"));
  const nightly = await backUp(cluster, "nightly");
  expect(nightly).toMatchObject({
    verified: "Restore",
    revision,
    recipients: [key.recipient],
    key: expect.stringMatching(/\.db\.gz\.age$/),
  });
  expect(String(await bucket.get(nightly.key))).toMatch(/^age-encryption.org\/v1\n-> X25519 \S+\n\S+\n--- /);
  const lastRevision = await revisionOf(cluster.put("too-late"));
  const {
    runs,
    status: { clusterID },
  } = cluster;
  const ways = async () => [
    (await cluster.get("Service", "demo-client")).spec.clusterIP,
    await cluster.secret("demo-client"),
  ];
  const waysBefore = await ways();

  await cluster.putSecret("identity", { identity: other.identity });
  expect(await restore(cluster, "wrong-key", { backupName: "nightly" })).toMatchObject(
    failedWith(/^Nothing has changed.*encrypted to other keys than those in the Secret identity/),
  );
  await expectUntouched(cluster, runs);

  await cluster.putSecret("identity", { identity: key.identity });
  const watcher = await s.workload(cluster);
  const example = (await readFile("deploy/examples/restore-in-place.yaml", "utf8")).replace(
    "5c3f0a9e1b7d2c44",
    clusterID,
  );
  await cluster.kubectl(["apply", "-f", "-"], example);
  expect(await ended(cluster, "back-to-nightly", "EtcdRestore")).toMatchObject({ phase: "Succeeded", revision });
  await watcher.wrote();
  await watcher.stop();
  s.note("without service in a restore in place", watcher.longestGapMs);
  const { members } = await grown(cluster, 3, clusterID);
  expect([await cluster.read("kept"), await cluster.read("too-late"), await ways()]).toEqual([
    "a-plain-value",
    null,
    waysBefore,
  ]);
  expect(Number((await resumeWatch(cluster, lastRevision)).compact_revision)).toBeGreaterThan(lastRevision);

  const isOld = ({ metadata }) => runs.some(([name]) => name === metadata.name);
  const overlaps = cluster.podMoments.filter(
    (pods) =>
      pods.some((pod) => isOld(pod) && pod.status.containerStatuses?.[0].state.running) &&
      pods.some((pod) => !isOld(pod) && pod.metadata.labels["etcd.quorate.dev/serving"]),
  );
  expect(overlaps).toEqual([]);
  const retired = await cluster.kubectl([
    "get",
    "pvc",
    "-l",
    "etcd.quorate.dev/retired",
    "-o=jsonpath={.items[*].metadata.name}",
  ]);
  expect([retired, await readdir(join(await cluster.volume(members[0].name), "restore"))]).toEqual([
    "demo-0 demo-1 demo-2",
    [],
  ]);

  await cluster.put("since");
  await cluster.kubectl(["replace", "--force", "-f", "-"], example);
  expect((await ended(cluster, "back-to-nightly", "EtcdRestore")).phase).toBe("Succeeded");
  expect(await restore(cluster, "again", { backupName: "nightly" }, { clusterID })).toMatchObject(
    failedWith(/Each restore and recovery changes that ID/),
  );
  expect(await cluster.read("since")).toBe("x");
});

scenario("a cluster without quorum is restored by the plugin, which asks first", async (s) => {
  const cluster = await s.handle();
  const [{ s3 }, plugin] = [await bucketFor(cluster), pluginFromSource(s.namespace)];
  await cluster.apply({ version: "3.5.6", tls: { mode: "Disabled" }, backup: { destination: { s3 } } });
  const { clusterID } = await cluster.ready();
  await cluster.put("kept");
  const { startTime } = await backUp(cluster, "nightly");
  await cluster.put("too-late");
  await Promise.all(["demo-0", "demo-1"].map((member) => wipe(cluster, member)));
  await cluster.has("Ready", "Unavailable");

  expect(await plugin(["backups", "demo"])).toMatch(
    new RegExp(`^NAME .* VERIFIED .*\nnightly +${startTime} +2 +[\\d.]+Ki +Checksum +no +3.5.6\n$`),
  );
  expect(await cluster.kubectl(["get", "etcdbackup"])).toMatch(
    new RegExp(`SIZE +TIME +REVISION +VERIFIED.*\n.* \\d+ +${startTime} +2 +Checksum`),
  );
  await expect(plugin(["restore", "demo", "--backup=nightly"])).rejects.toThrow(
    /Every write since .* \(revision 2\) is lost.*Nothing was done/s,
  );
  await expect(plugin(["restore", "demo", "--backup=weekly"])).rejects.toThrow("There is no EtcdBackup weekly");
  await expect(plugin(["restore", "demo", "--time=03:00"])).rejects.toThrow("--time needs a date");
  expect(await plugin(["restore", "demo", "--backup", "nightly", "--yes"])).toMatch(
    /Succeeded: .*the data of revision 2/,
  );
  await grown(cluster, 3, clusterID);
  expect(await contentOf(cluster)).toEqual({ kept: "x" });
});

scenario("an EtcdRestore that cannot work, or is called off, changes nothing", async (s) => {
  const large = await s.cluster({ replicas: 1 }, "large");
  const cluster = await s.cluster({ replicas: 1, tls: { mode: "Disabled" }, maintenance: { quota: "4Mi" } });
  const [{ s3 }, { runs }] = [await bucketFor(cluster), cluster];
  await large.patch({ auth: { enabled: true } });
  await large.has("UsersReady", "UsersApplied");
  await large.ready();
  await backUp(large, "with-users", { destination: { s3 } });
  for (let n = 0; n < 5; n++)
    await large.use((client) =>
      client
        .put(`large/${n}`)
        .value(randomBytes(2 ** 20))
        .exec(),
    );
  await backUp(large, "large", { destination: { s3 } });
  const refusals = [
    [{ backupName: "absent" }, {}, /there is no EtcdBackup absent/],
    [{ backupName: "large" }, { clusterName: "dmeo" }, /There is no EtcdCluster dmeo/],
    [{ backupName: "large" }, {}, /the quota is 4 MiB/],
    [{ backupName: "with-users" }, {}, /authentication on, which would lock quorate out/],
    [{ s3: { ...s3, key: "nowhere" } }, {}, /no such file/],
    [{ s3: { ...s3, key: "", credentialsSecretName: "absent" } }, {}, /secret "absent" not found/],
    [{ pointInTime: { latest: true } }, {}, /no spec.backup.destination/],
  ] as const;
  for (const [n, [source, spec, cause]] of refusals.entries())
    expect(await restore(cluster, `bad-${n}`, source, spec)).toMatchObject(failedWith(cause));
  await expect(requestRestore(cluster, "none", {})).rejects.toThrow("must have exactly one of backupName");
  await expect(requestRestore(cluster, "bad-0", { backupName: "large" })).rejects.toThrow("cannot change");

  await cluster.pause();
  const { endpoint } = await lineToS3(s, 0);
  await requestRestore(cluster, "called-off", { s3: { ...s3, endpoint, key: "" } });
  await until("it says why it waits", async () =>
    /paused/.test((await cluster.get("EtcdRestore", "called-off")).status.message),
  );
  await cluster.patch({ paused: false });
  await until("it has a Job", async () => (await cluster.names("Job")).length > 0);
  await cluster.kubectl(["delete", "etcdrestore", "called-off"]);
  await expectUntouched(cluster, runs);
});

scenario(
  "with only the bucket and the key left, the docs' commands open a backup and bring the cluster back",
  async (s) => {
    const cluster = await s.handle();
    const [bucket, folder] = [await bucketFor(cluster), join(labSettings().state, s.namespace)];
    const follow = async (page: string, heading: string, namespace = s.namespace, change = (text: string) => text) => {
      const outputs: string[] = [];
      for (const command of runbook(`docs/${page}.md`, heading, namespace, { cwd: folder, change }))
        outputs.push(await command());
      return outputs;
    };
    await mkdir(folder);
    await cluster.apply({
      replicas: 1,
      version: "3.7.5",
      backup: { destination: { s3: bucket.s3 }, compression: "Gzip" },
    });
    await follow("backup", "Encrypt");
    await cluster.ready();
    const revision = await revisionOf(cluster.put("/app/config", "precious"));
    const { key } = await backUp(cluster, "nightly");

    await writeFile(join(folder, "20260301T030000Z.db.gz.age"), await bucket.get(key));
    await follow("backup", "Open a backup without quorate");
    expect((await snapshotStatus(join(folder, "data/member/snap/db"))).revision).toBe(revision);

    const namespace = await s.makeNamespace();
    const again = await s.handle("demo", namespace);
    await again.putSecret("s3", await cluster.secret("s3"));
    await cluster.kubectl(["delete", "etcd,etcdbackup", "--all"]);
    const toLab = (text: string) =>
      text
        .replace("https://s3.example.com", bucket.s3.endpoint)
        .replace("etcd-backups", bucket.s3.bucket)
        .replace("apps/demo", `${s.namespace}/demo`);
    await follow("restore", "After losing the whole Kubernetes cluster", namespace, toLab);
    expect((await again.ready()).version).toBe("3.7.5");
    expect(await contentOf(again)).toEqual({ "/app/config": "precious" });

    const pinned = await s.handle("pinned", namespace);
    const source = { identitySecretName: "backup-identity", s3: { ...bucket.s3, key: `${s.namespace}/demo` } };
    await pinned.apply({ replicas: 1, version: "3.6.17", restore: source });
    await pinned.has("Ready", "RestoreFailed", /set spec.version to 3.7.5/);
  },
);
