import { expect } from "@jest/globals";
import { freeze, processOf } from "../../../tools/lab/faults.js";
import { until } from "../../../tools/lab/until.js";
import { kubectl } from "../support/kube.js";
import { scenarioAlone } from "../support/scenario.js";

const NODES = ["node-1", "node-2", "node-3"];
const nodeOf = (cluster, member: string) => cluster.pod(member).spec.nodeName;
const drain = (node: string, seconds = 300) =>
  kubectl(["drain", node, "--pod-selector=etcd.quorate.dev/cluster=drained", `--timeout=${seconds}s`]);

/** For how long etcd ran on in the Pod that was last deleted from a node. */
function secondsAfterEviction(cluster, node: string) {
  const evicted = cluster.podHistory.filter((pod) => pod.spec.nodeName === node && pod.metadata.deletionTimestamp);
  const { metadata, spec } = evicted.findLast((pod) => pod.status.phase === "Running");
  const { status } = evicted.at(-1);
  const evictedAt = Date.parse(metadata.deletionTimestamp) / 1000 - spec.terminationGracePeriodSeconds;
  return Date.parse(status.containerStatuses[0].state.terminated.finishedAt) / 1000 - evictedAt;
}

scenarioAlone("each node is drained in turn; with a member down, the drain waits", async (s) => {
  const { cluster, workload } = await s.busyCluster({}, "drained");
  const [{ ids }, since] = [cluster, cluster.history.length];
  s.finally(() => kubectl(["uncordon", ...NODES]));

  const { leader } = cluster.status;
  await kubectl(["cordon", nodeOf(cluster, leader)]);
  await cluster.reaches("has another leader", (status) => status.leader !== leader);
  expect(await cluster.says("LeaderMoved")).toEqual([
    expect.stringContaining(`${nodeOf(cluster, leader)} is cordoned`),
  ]);
  await kubectl(["uncordon", ...NODES]);

  const termNow = async () => (await cluster.ask((client) => client.status(10_000))).term;
  for (const node of NODES) {
    const term = await termNow();
    await drain(node);
    await cluster.reaches("has lost that member", ({ readyReplicas, leader }) => readyReplicas === 2 && leader);
    // No term began with an election timeout.
    const log = await cluster.kubectl(["logs", cluster.status.leader]);
    for (let old = term; old < (await termNow()); old++) expect(log).toContain(`[term ${old}] received MsgTimeoutNow`);
    await kubectl(["uncordon", node]);
    await cluster.expectWhole(3);
    expect(secondsAfterEviction(cluster, node)).toBeGreaterThanOrEqual(2);
  }

  const [down = "", next = ""] = cluster.followers;
  const [thaw, { uid }] = [freeze(await processOf(cluster.pod(down))), cluster.pod(next).metadata];
  s.finally(thaw);
  await until(
    "the budget is spent",
    async () => (await cluster.get("PodDisruptionBudget", "drained")).status.currentHealthy === 2,
  );
  await expect(drain(nodeOf(cluster, next), 2)).rejects.toThrow("would violate the pod's disruption budget");
  expect([cluster.pod(next).metadata.uid, cluster.pod(next).metadata.deletionTimestamp]).toEqual([uid, undefined]);
  await thaw();
  expect(cluster.troughsSince(since)).toEqual([]);
  expect(cluster.ids).toEqual(ids);
  await workload.expectNothingLost();
});

scenarioAlone("an autoscaler may evict members, and its taint moves the leadership as a cordon does", async (s) => {
  const cluster = await s.cluster();
  const evictable = ({ metadata }) => metadata.annotations["cluster-autoscaler.kubernetes.io/safe-to-evict"];
  expect(cluster.pods.map(evictable)).toEqual(["true", "true", "true"]);
  for (const taint of ["karpenter.sh/disrupted", "ToBeDeletedByClusterAutoscaler"]) {
    const { leader } = cluster.status;
    const node = nodeOf(cluster, leader);
    const untaint = () => kubectl(["taint", "node", node, `${taint}-`]);
    s.finally(untaint);
    await kubectl(["taint", "node", node, `${taint}:NoSchedule`]);
    await cluster.reaches("has another leader", (status) => status.leader && status.leader !== leader);
    await untaint();
  }
  expect((await cluster.says("LeaderMoved", 2)).join()).toMatch(/tainted for removal.*tainted for removal/);
});
