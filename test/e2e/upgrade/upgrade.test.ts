import { expect } from "@jest/globals";
import { checkOutReleased, RELEASED_TAG } from "../../../tools/lab/install/released.js";
import { CPU_IN_LAB, installOperator } from "../../../tools/lab/operator.js";
import { ROOT } from "../../../tools/lab/root.js";
import { until } from "../../../tools/lab/until.js";
import { backUp, bucketFor, contentOf } from "../support/backups.js";
import type { TestCluster } from "../support/cluster.js";
import { api } from "../support/kube.js";
import { nodeGate } from "../support/obstacles.js";
import { promotion, rolledOut } from "../support/rollouts.js";
import { scenarioAlone, type Scenario } from "../support/scenario.js";
import { gateway } from "../support/tls.js";

/** Each part makes something with the released operator, and gives what must then hold under today's. */
interface Part {
  cluster: TestCluster;
  afterwards: () => Promise<void>;
}

/** Applies the manifests of a source tree, and waits until no operator of another image is left. */
async function install(tree: string, tag: string) {
  await installOperator(["kubectl"], CPU_IN_LAB, tree);
  await until(`quorate:${tag} is the only operator`, async () => {
    const pods: any[] = (await api.list({ kind: "Pod", namespace: "quorate-system" })).items;
    return pods.length === 1 && pods[0].spec.containers[0].image === `quorate:${tag}`;
  });
}

/** The names of the members that were stopped or restarted since `runs` was taken. */
const restartedSince = (cluster: TestCluster, runs: unknown[][]) =>
  runs.filter((run) => !cluster.runs.some((now) => now.join() === run.join())).map(([name]) => name);

async function withUsers(s: Scenario, released: string): Promise<Part> {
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

async function backedUpAndStopped(s: Scenario): Promise<Part> {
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

async function inMidJoin(s: Scenario): Promise<Part> {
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

async function inMidRollout(s: Scenario): Promise<Part> {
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

scenarioAlone("an upgrade of quorate restarts no member, and finishes what the released build began", async (s) => {
  const released = await checkOutReleased();
  await install(released, RELEASED_TAG);
  const parts = await Promise.all([withUsers(s, released), backedUpAndStopped(s), inMidJoin(s), inMidRollout(s)]);
  const clusters = parts.map(({ cluster }) => cluster);
  const state = () => clusters.map(({ name, runs, ids, status }) => ({ name, runs, ids, reason: status.reason }));
  const before = state();

  await install(ROOT, "dev");
  await Promise.all(clusters.filter(({ pods }) => pods.length > 0).map((cluster) => cluster.passes(3)));
  expect(state()).toEqual(before);
  await Promise.all(parts.map(({ afterwards }) => afterwards()));
});
