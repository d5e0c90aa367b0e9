/** Each part makes something with a released operator, and gives what must then be true under today's. */
import { expect } from "@jest/globals";
import { until } from "../../../tools/lab/until.js";
import { ageKey, backUp, bucketFor, contentOf, grown, restore, shipped } from "../support/backups.js";
import type { TestCluster } from "../support/cluster.js";
import { api } from "../support/kube.js";
import { nodeGate } from "../support/obstacles.js";
import { promotion, rolledOut } from "../support/rollouts.js";
import type { Scenario } from "../support/scenario.js";
import { adopted, plainSource } from "../support/sources.js";
import { gateway } from "../support/tls.js";

interface Part {
  cluster: TestCluster;
  afterwards: () => Promise<void>;
}

/** Replaces the operator, and expects that no member notices. */
export async function expectTakeOver(parts: Part[], upgrade: () => Promise<unknown>) {
  const clusters = parts.map(({ cluster }) => cluster);
  const state = () => clusters.map(({ name, runs, ids, status }) => ({ name, runs, ids, reason: status.reason }));
  const before = state();
  await upgrade();
  const running = clusters.filter(({ pods }) => pods.length > 0);
  await Promise.all(running.map((cluster) => cluster.passes(3, cluster.pods[0].metadata.name)));
  expect(state()).toEqual(before);
  await Promise.all(parts.map(({ afterwards }) => afterwards()));
}

/** The names of the members that were stopped or restarted since `runs` was taken. */
const restartedSince = (cluster: TestCluster, runs: unknown[][]) =>
  runs.filter((run) => !cluster.runs.some((now) => now.join() === run.join())).map(([name]) => name);

export async function withUsers(s: Scenario, released: string): Promise<Part> {
  const cluster = await s.handle("secure");
  await cluster.kubectl(["apply", "-f", `${released}/deploy/examples/secure.yaml`]);
  await cluster.ready();
  await cluster.has("UsersReady", "UsersApplied");
  const [workload, { runs, ids }] = [await s.workload(cluster), cluster];
  const as = (user: string) => cluster.endpoint(cluster.status.leader, `secure-user-${user}`);
  const [scheduler, apisix] = [await as("scheduler"), await as("apisix")];
  const { username = "", password = "" } = await cluster.secret("secure-user-apisix");

  async function afterwards() {
    // A new user shows that today's operator can log in with what the released one stored.
    const { users } = (await cluster.get("EtcdCluster", "secure")).spec.auth;
    await cluster.patch({ auth: { users: [...users, { name: "late", permissions: [{ prefix: "/late/" }] }] } });
    await cluster.has("UsersReady", "UsersApplied");
    expect(await cluster.use((client) => client.get("/late/a").string(), await as("late"))).toBeNull();

    const put = (key: string) => cluster.use((client) => client.put(key).value("x").exec(), scheduler);
    await put("/jobs/1");
    await expect(put("/config/a")).rejects.toThrow("permission denied");
    expect(await (await gateway(apisix, username, password))("/apisix/a")).toContain("revision");
    await cluster.expectWhole(3);
    await workload.expectNothingLost();
    expect([cluster.runs, cluster.ids]).toEqual([runs, ids]);
  }
  return { cluster, afterwards };
}

export async function backedUpAndStopped(s: Scenario): Promise<Part> {
  const cluster = await s.cluster({ replicas: 2 }, "stopped");
  const put = (key: string) => cluster.use((client) => client.put(key).value("x").exec());
  const { s3 } = await bucketFor(cluster);
  await put("before-backup");
  expect(await backUp(cluster, "old", { destination: { s3 } })).toMatchObject({ phase: "Succeeded" });
  await put("after-backup");
  const [{ ids }, { clusterID }] = [cluster, cluster.status];
  await cluster.scale(0);
  await cluster.reaches("is stopped", ({ phase }) => phase === "Stopped" && cluster.pods.length === 0);
  const since = cluster.podHistory.length;

  async function afterwards() {
    const restored = await s.cluster({ replicas: 1, restore: { backupName: "old" } }, "restored");
    expect(await contentOf(restored)).toEqual({ "before-backup": "x" });
    expect([cluster.status.phase, cluster.podHistory.slice(since)]).toEqual(["Stopped", []]);

    await cluster.scale(2);
    await cluster.expectWhole(2);
    expect([cluster.ids, cluster.status.clusterID]).toEqual([ids, clusterID]);
    expect(await contentOf(cluster)).toEqual({ "before-backup": "x", "after-backup": "x" });
  }
  return { cluster, afterwards };
}

export async function inMidJoin(s: Scenario): Promise<Part> {
  const gate = await nodeGate(s);
  const { cluster, workload } = await s.busyCluster({ replicas: 2, ...gate.spec }, "joining");
  const { runs } = cluster;
  await gate.close();
  await cluster.scale(3);
  await cluster.has("MemberJoin", "Unschedulable");
  const listed = await cluster.ask((client) => client.list(true, 20_000));
  const learners = listed.filter(({ isLearner }) => isLearner).map(({ id }) => id);

  async function afterwards() {
    await gate.open();
    await cluster.expectWhole(3);
    await workload.expectNothingLost();
    expect([cluster.ids["joining-2"]]).toEqual(learners);
    expect(restartedSince(cluster, runs)).toEqual([]);
  }
  return { cluster, afterwards };
}

export async function inMidRollout(s: Scenario): Promise<Part> {
  const spec = { version: "3.5.37", ...promotion({ auto: false, scaleDownDelaySeconds: 0 }) };
  const { cluster, workload } = await s.busyCluster(spec, "rolling");
  await cluster.patch({ version: "3.6.17" });
  const { rollout } = await cluster.has("Progressing", "AwaitingPromotion");
  const canary = cluster.runs.filter(([name]) => name === rollout.canary);
  const canaryID = cluster.ids[rollout.canary];

  async function afterwards() {
    await cluster.request("promote", rollout.canary);
    await rolledOut(cluster);
    await cluster.expectWhole(3);
    await workload.expectNothingLost();
    expect(cluster.status.members.map(({ version }) => version)).toEqual(Array(3).fill("3.6.17"));
    expect([canary.length, restartedSince(cluster, canary), cluster.ids[rollout.canary]]).toEqual([1, [], canaryID]);
  }
  return { cluster, afterwards };
}

export async function withFolderOfBackups(s: Scenario): Promise<Part> {
  const cluster = await s.cluster({ replicas: 1 }, "saved");
  const { s3 } = await bucketFor(cluster, `${s.namespace}-saved`);
  for (const name of ["older", "newer"]) {
    await cluster.put("backup", name);
    expect(await backUp(cluster, name, { destination: { s3 } })).toMatchObject({ phase: "Succeeded" });
  }
  const { clusterID } = cluster.status;

  async function afterwards() {
    const folder = { s3: { ...s3, key: `${s.namespace}/saved` } };
    expect(await contentOf(await s.cluster({ replicas: 1, restore: folder }, "from-folder"))).toEqual({
      backup: "newer",
    });
    expect(await restore(cluster, "to-older", { backupName: "older" })).toMatchObject({ phase: "Succeeded" });
    await grown(cluster, 1, clusterID);
    expect(await contentOf(cluster)).toEqual({ backup: "older" });
  }
  return { cluster, afterwards };
}

async function shipperUIDs({ namespace, name }: TestCluster) {
  const { items } = await api.list(
    { kind: "Pod", namespace },
    { labelSelector: `etcd.quorate.dev/shipper-of=${name}` },
  );
  return items.map(({ metadata }) => metadata.uid);
}

export async function withContinuousBackup(s: Scenario): Promise<Part> {
  const cluster = await s.handle("shipping");
  const [bucket, key] = [await bucketFor(cluster, `${s.namespace}-shipping`), await ageKey()];
  const encryption = { recipients: [key.recipient], identitySecretName: "identity" };
  const continuous = { enabled: true, intervalSeconds: 1 };
  await cluster.apply({ replicas: 1, backup: { destination: { s3: bucket.s3 }, encryption, continuous } });
  const { clusterID } = await cluster.ready();
  await shipped(cluster);
  await cluster.put("first");
  await shipped(cluster);
  const time = new Date().toISOString();
  await cluster.put("second");
  const { recoverableFrom } = await shipped(cluster);
  await cluster.has("BackupReady", "BackupSucceeded");
  const releasedShipper = await shipperUIDs(cluster);

  async function afterwards() {
    await until("only today's shipper is left", async () => {
      const uids = await shipperUIDs(cluster);
      return uids.length > 0 && !uids.some((uid) => releasedShipper.includes(uid));
    });
    await cluster.put("third");
    expect([await shipped(cluster), await cluster.said("HistoryGap")]).toMatchObject([{ recoverableFrom }, []]);
    const data = (await bucket.keys()).filter((name) => /\.(db|jsonl)\b/.test(name));
    expect(data.filter((name) => !name.endsWith(".age"))).toEqual([]);

    await cluster.putSecret("identity", { identity: key.identity });
    const folder = { s3: { ...bucket.s3, key: `${s.namespace}/shipping` }, identitySecretName: "identity" };
    const latest = await s.cluster({ replicas: 1, restore: { ...folder, pointInTime: { latest: true } } }, "latest");
    expect(await contentOf(latest)).toEqual({ first: "x", second: "x", third: "x" });
    expect(await restore(cluster, "before-upgrade", { pointInTime: { time } })).toMatchObject({ phase: "Succeeded" });
    await grown(cluster, 1, clusterID);
    expect(await contentOf(cluster)).toEqual({ first: "x" });
  }
  return { cluster, afterwards };
}

export async function inMidAdoption(s: Scenario): Promise<Part> {
  const cluster = await s.handle("adopting");
  const source = await plainSource(cluster);
  await source.adopt({}, { replicas: 1 });
  const { clusterID } = await cluster.has("Ready", "AwaitingCutover");
  await cluster.use((client) => client.put("before-upgrade").value("x").exec(), source.endpoint);
  const { ids } = cluster;

  async function afterwards() {
    await cluster.request("cutover", clusterID);
    await adopted(cluster, source);
    await cluster.expectWhole(1);
    expect([cluster.status.clusterID, await source.clusterID()]).toEqual([clusterID, clusterID]);
    expect([cluster.ids, await contentOf(cluster)]).toEqual([
      { "adopting-0": ids["adopting-0"] },
      { "before-upgrade": "x" },
    ]);
  }
  return { cluster, afterwards };
}
