import { expect } from "@jest/globals";
import { freeze, processOf } from "../../tools/lab/faults.js";
import { until } from "../../tools/lab/until.js";
import { ETCD_MINORS } from "../../tools/lab/versions.js";
import { conditionIn } from "./support/cluster.js";
import { HEALED } from "./support/figures.js";
import { api } from "./support/kube.js";
import { scenario } from "./support/scenario.js";
import { promotion } from "./support/rollouts.js";

const nodesOf = (cluster) => cluster.status.members.map(({ node }) => node).sort();

/** What kubectl drain does to each Pod. */
function evict({ namespace }, name: string) {
  const body = { apiVersion: "policy/v1", kind: "Eviction", metadata: { name } };
  return api.transport.read({ method: "POST", path: `/api/v1/namespaces/${namespace}/pods/${name}/eviction`, body });
}

scenario("scale: 1, 3, 5, 3, 1 under a writer, every member but the first as a learner", async (s) => {
  const { cluster, workload } = await s.busyCluster({ replicas: 1 });
  for (const replicas of [3, 5, 3, 1]) {
    await cluster.scale(replicas);
    await cluster.ready();
    await cluster.expectWhole(replicas);
    expect(new Set(nodesOf(cluster)).size).toBe(Math.min(replicas, 3));
    const budgets = await cluster.list("PodDisruptionBudget");
    expect(budgets.map(({ spec }) => spec.minAvailable)).toEqual(replicas < 3 ? [] : [(replicas + 1) / 2]);
  }
  expect((await cluster.says("LearnerAdded")).sort()).toEqual([1, 2, 3, 4].map((n) => `Added demo-${n} as a learner.`));
  expect(await cluster.says("MemberRemoved")).toHaveLength(4);
  await workload.expectNothingLost();
});

scenario("scale-in takes the member that is down, and no eviction spends the quorum", async (s) => {
  const { cluster, workload } = await s.busyCluster({ replicas: 4 });
  expect(conditionIn(cluster.status, "Ready").message).toMatch(
    "An even number of voters tolerates no more failures than 3",
  );
  const [down = "", other = ""] = cluster.followers;
  const thaw = freeze(await processOf(cluster.pod(down)));
  await cluster.shows("Ready", "MemberUnhealthy", new RegExp(`^${down} is not healthy`));
  await until(
    "the budget has no room",
    async () => (await cluster.get("PodDisruptionBudget", "demo")).status.disruptionsAllowed === 0,
  );
  await expect(evict(cluster, other)).rejects.toThrow("disruption budget");

  await cluster.scale(3);
  await cluster.shows("MemberLeave", "Leaving");
  await thaw();
  await cluster.expectWhole(3);
  expect(await cluster.says("MemberRemoved")).toEqual([expect.stringContaining(`Removed ${down}:`)]);
  await workload.expectNothingLost();
});

scenario("a leader that is replaced is moved first, and the request acts once", async (s) => {
  const { cluster, workload } = await s.busyCluster();
  const { leader } = cluster.status;
  await cluster.request("replace", leader);
  await cluster.shows("MemberLeave", "Leaving", new RegExp(`Removing ${leader}: a person asked`));
  await cluster.expectWhole(3);
  expect(cluster.ids).not.toHaveProperty(leader);
  expect(nodesOf(cluster)).toEqual(["node-1", "node-2", "node-3"]);

  await cluster.request("replace", "demo-99");
  await cluster.says("RequestIgnored");
  const order = (await cluster.events()).map(({ reason }) => reason).slice(4);
  expect(order).toEqual([
    "RequestAccepted",
    "LearnerAdded",
    "MemberPromoted",
    "LeaderMoved",
    "MemberRemoved",
    "RequestIgnored",
  ]);
  await workload.expectNothingLost();
});

scenario("deleted, evicted and finished Pods come back as the same members", async (s) => {
  const { cluster, workload } = await s.busyCluster();
  const { ids } = cluster;
  const comesBack = async (names: string[], harm: () => Promise<unknown>) => {
    const uids = names.map((name) => cluster.pod(name).metadata.uid);
    const since = cluster.history.length;
    await harm();
    const isNew = (name: string) =>
      cluster.pod(name)?.status.containerStatuses?.[0].ready && !uids.includes(cluster.pod(name).metadata.uid);
    await s.timed(
      HEALED,
      until("the Pods are new", () => names.every(isNew)).then(() => cluster.expectWhole(3)),
    );
    expect(cluster.history.slice(since).map(({ status }) => status.reason)).toContain(
      names.length > 1 ? "Unavailable" : "MemberUnhealthy",
    );
    await workload.wrote();
  };
  await comesBack(["demo-1"], () => cluster.kubectl(["delete", "pod", "demo-1"]));
  const { leader } = cluster.status;
  await until(
    "the budget has room",
    async () => (await cluster.get("PodDisruptionBudget", "demo")).status.disruptionsAllowed === 1,
  );
  await comesBack([leader], () => evict(cluster, leader));
  expect(await cluster.kubectl(["logs", cluster.status.leader])).toMatch("received MsgTimeoutNow");
  // A passed deadline makes the kubelet finish a Pod, as a node's shutdown does.
  await comesBack(["demo-2"], () =>
    cluster.kubectl(["patch", "pod", "demo-2", "-p", '{"spec":{"activeDeadlineSeconds":1}}']),
  );
  await comesBack(Object.keys(ids), () => cluster.kubectl(["delete", "pods", "-l", cluster.selector]));
  expect(cluster.ids).toEqual(ids);
  await workload.expectNothingLost();
});

scenario(
  "replicas 0: the same members wake with their data, with a gap in their names and in mid-rollout",
  async (s) => {
    const { cluster, workload } = await s.busyCluster({ version: "3.5.15", ...promotion({ auto: false }) });
    await cluster.request("replace", "demo-0");
    await cluster.reaches("has lost demo-0", () => !cluster.ids["demo-0"]);
    await cluster.patch({ version: "3.5.37" });
    await cluster.has("Progressing", "AwaitingPromotion");
    const { ids } = cluster;
    await cluster.scale(0);
    await cluster.reaches("is stopped", ({ phase }) => phase === "Stopped");
    expect([cluster.pods, cluster.status.ready]).toEqual([[], "0/0"]);
    await cluster.scale(3);
    await cluster.has("Progressing", "AwaitingPromotion");
    await cluster.reaches("is awake", ({ ready }) => ready === "3/3");
    expect(cluster.ids).toEqual(ids);
    expect(await cluster.said("QuorumLost")).toEqual([]);
    await workload.expectNothingLost();
  },
);

for (const [version, mode] of [
  ...ETCD_MINORS.map((each) => [each, "Auto"]),
  ["3.5.6", "Auto"],
  ["3.6.17", "Disabled"],
]) {
  scenario(`etcd ${version} with TLS ${mode} comes up, and then costs no write`, async (s) => {
    const { cluster, workload } = await s.busyCluster({ version, tls: { mode } });
    await workload.expectNothingLost();
    expect(cluster.status).toMatchObject({
      version,
      endpoint: expect.stringMatching(mode === "Auto" ? /^https:/ : /^http:/),
    });
    expect(cluster.runs.map(([, , restarts]) => restarts)).toEqual([0, 0, 0]);

    const kinds = ["ConfigMap", "ControllerRevision", "PersistentVolumeClaim", "Pod", "Secret", "Service"] as const;
    const state = async () => {
      const objects = [
        await cluster.get("EtcdCluster", "demo"),
        ...(await cluster.events()),
        ...(await Promise.all(kinds.map((kind) => cluster.list(kind)))).flat(),
      ];
      const { appliedIndex } = await cluster.ask((client) => client.status(10_000));
      return [appliedIndex, ...objects.map(({ metadata }) => `${metadata.name}@${metadata.resourceVersion}`)];
    };
    await cluster.passes(2);
    const before = await state();
    await cluster.passes(3);
    expect(await state()).toEqual(before);
  });
}
