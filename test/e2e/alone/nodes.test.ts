import { expect } from "@jest/globals";
import { freeze, freezeKubelet, killNode, processOf } from "../../../tools/lab/faults.js";
import { until } from "../../../tools/lab/until.js";
import { conditionIn } from "../support/cluster.js";
import { CAUSE } from "../support/figures.js";
import { kubectl, operatorPod } from "../support/kube.js";
import { all } from "../support/obstacles.js";
import { scenarioAlone } from "../support/scenario.js";
import { wipe } from "../support/volumes.js";
import { contentOf } from "../support/backups.js";

const NODES = ["node-1", "node-2", "node-3"];
const memberOn = (cluster, node: string) => cluster.status.members.find((member) => member.node === node).name;
const nodesReady = () => kubectl(["wait", "--for=condition=Ready", "nodes", "--all", "--timeout=240s"]);

async function nodeWithoutOperator() {
  const { spec } = await operatorPod();
  return NODES.findLast((node) => node !== spec.nodeName) ?? "";
}

scenarioAlone("a node dies with its volume; a cluster that can wait for it changes nothing", async (s) => {
  const [hasty, patient] = await Promise.all([
    s.busyCluster({ repair: { unhealthyTimeoutSeconds: 35 } }, "hasty"),
    s.busyCluster({}, "patient"),
  ]);
  const node = await nodeWithoutOperator();
  const [{ ids }, lost] = [patient.cluster, memberOn(hasty.cluster, node)];
  const revive = await killNode(node);
  s.finally(() => revive().then(nodesReady));
  await s.timed(
    CAUSE,
    hasty.cluster.shows(
      "Ready",
      "MemberUnhealthy",
      new RegExp(`^${lost} is not healthy: it does not respond on ${node}.* will be replaced at`),
    ),
  );
  await hasty.cluster.kubectl(["delete", "pod", lost, "--wait=false"]);
  await hasty.cluster.shows("Ready", "MemberUnhealthy", /its Pod is terminating/);
  const status = await hasty.cluster.ready();
  expect(conditionIn(status, "FaultTolerant")).toMatchObject({ status: "False", reason: "SharedNode" });
  expect(hasty.cluster.ids).not.toHaveProperty(lost);

  await revive();
  for (const { cluster, workload } of [hasty, patient]) {
    await cluster.expectWhole(3);
    await workload.expectNothingLost();
  }
  expect(patient.cluster.ids).toEqual(ids);
});

scenarioAlone("an old member runs on through a recovery, and harms nothing", async (s) => {
  const { cluster, workload } = await s.busyCluster({ replicas: 2 });
  const { spec } = await operatorPod();
  const [ghost, survivor] =
    cluster.pod("demo-0").spec.nodeName === spec.nodeName ? ["demo-1", "demo-0"] : ["demo-0", "demo-1"];
  const [pod, endpoint] = [cluster.pod(ghost), await cluster.endpoint()];
  await workload.stop();
  await cluster.ask((client) => client.list(true, 10_000), survivor);
  const wakeKubelet = await freezeKubelet(pod.spec.nodeName);
  s.finally(() => wakeKubelet().then(nodesReady));
  const wake = freeze(await processOf(pod));
  await cluster.has("Available", "Unavailable");
  await cluster.patch({ replicas: 1 });
  await cluster.request("recover", survivor);
  const { clusterID } = await cluster.ready();

  await wake();
  await until("the old member answers", () => cluster.ask((client) => client.status(1000), ghost));
  // Or kube-proxy would lead to it whenever the new member is not ready.
  expect(Object.keys(cluster.pod(ghost).metadata.labels)).not.toContain("etcd.quorate.dev/serving");
  await until("the Service leads somewhere", () => cluster.use((client) => client.maintenance.status(), endpoint));
  // Each is a new connection through the Service.
  const write = (n: number) => cluster.use((client) => client.put(`after/${n}`).value("x").exec(), endpoint);
  for (let n = 0; n < 10; n++) expect(BigInt((await write(n)).header.cluster_id).toString(16)).toBe(clusterID);
  await wakeKubelet();
  await until("its Pod is gone", () => cluster.pods.length === 1);
  expect(Object.keys(await contentOf(cluster))).toEqual(
    expect.arrayContaining([...workload.acknowledged.keys(), "after/9"]),
  );
});

scenarioAlone("a member whose kubelet is dead serves on and is left alone, and other repairs go on", async (s) => {
  const { cluster, workload } = await s.busyCluster({ repair: { unhealthyTimeoutSeconds: 10 } });
  const node = await nodeWithoutOperator();
  const [{ ids }, orphan] = [cluster, memberOn(cluster, node)];
  const thaw = await freezeKubelet(node);
  s.finally(() => thaw().then(nodesReady));
  await cluster.kubectl(["delete", "pod", orphan, "--wait=false"]);
  await cluster.shows(
    "Ready",
    "PodNotReady",
    new RegExp(`^${orphan} is a healthy voter, but its Pod on ${node} is terminating`),
  );
  await until("the node is not ready", async () => (await kubectl(["get", "node", node])).includes("NotReady"), {
    everyMs: 1000,
  });

  await wipe(cluster, Object.keys(ids).find((name) => name !== orphan) ?? "");
  await cluster.reaches("is repaired", ({ ready }) => ready === "3/3" && cluster.ids["demo-3"]);
  // The kubelet that wakes ends the Pod, and the next one must wait until the node is ready again.
  await cluster.patch({ repair: { unhealthyTimeoutSeconds: 300 } });
  await thaw();
  await until(
    "its Pod is made again",
    () => cluster.pods.every(({ metadata }) => !metadata.deletionTimestamp) && cluster.pods.length === 3,
  );
  await cluster.expectWhole(3);
  expect(cluster.ids[orphan]).toBe(ids[orphan]);
  await workload.expectNothingLost();
});

scenarioAlone("all nodes restart", async (s) => {
  const { cluster, workload } = await s.busyCluster();
  const { ids } = cluster;
  await all(await Promise.all(NODES.map(killNode)))();
  const restarted = ({ status }) => status.containerStatuses[0].restartCount > 0 && status.containerStatuses[0].ready;
  await until("the members and the operator run again", async () =>
    [...cluster.pods, await operatorPod()].every(restarted),
  );
  await cluster.passes(2);
  await cluster.expectWhole(3);
  expect(cluster.ids).toEqual(ids);
  await workload.expectNothingLost();
});
