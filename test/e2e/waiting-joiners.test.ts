/** Joiners that get their volume, node and image while they wait for their turn. */
import { readdir } from "node:fs/promises";
import { expect } from "@jest/globals";
import { processOf } from "../../tools/lab/faults.js";
import { until } from "../../tools/lab/until.js";
import { installWebhook, patched } from "./support/admission.js";
import type { TestCluster } from "./support/cluster.js";
import { api } from "./support/kube.js";
import { shunNewcomers } from "./support/obstacles.js";
import { scenario } from "./support/scenario.js";
import { wipe } from "./support/volumes.js";

const SLOW = { storage: { storageClassName: "slow" } };
const POD_CREATIONS = { resources: ["pods"], operations: ["CREATE"] };
const ALLOWED = { allowed: true };

const etcdStatus = (pod) => pod?.status.containerStatuses?.find(({ name }) => name === "etcd");
const hasGate = ({ spec }) => spec.volumes.some(({ name }) => name === "quorate-gate");
const isAtGate = (pod) => etcdStatus(pod)?.state.waiting?.reason === "CreateContainerConfigError";

/** A PVC that waits for its first consumer gets this annotation when the scheduler orders its volume. */
const isBeingProvisioned = ({ metadata, status }) =>
  status.phase === "Pending" && "volume.kubernetes.io/selected-node" in metadata.annotations;

const provisionedAtOnce = (cluster: TestCluster, count: number) =>
  until(`${count} volumes are being provisioned at once`, async () => {
    return (await cluster.list("PersistentVolumeClaim")).filter(isBeingProvisioned).length === count;
  });

const waitingJoiner = (cluster: TestCluster) =>
  until("a joiner waits at its gate behind a learner", () =>
    cluster.status.members.find(({ message = "" }) => /^It joins after .* CreateContainerConfigError/.test(message)),
  );

scenario("slow volumes: a new cluster, and then two more members, wait for them at the same time", async (s) => {
  const cluster = await s.handle();
  await cluster.apply(SLOW);
  await provisionedAtOnce(cluster, 3);
  await cluster.shows("MemberJoin", "Registering", /first member, demo-0.* demo-1, demo-2 wait for their turn/);
  await cluster.expectWhole(3);
  expect(new Set(cluster.status.members.map(({ node }) => node)).size).toBe(3);

  const workload = await s.workload(cluster);
  await cluster.scale(5);
  await provisionedAtOnce(cluster, 2);
  await cluster.expectWhole(5);
  // An etcd that had started before its turn would have exited, or its Pod would have been recreated.
  expect(cluster.runs.map(([name, , restarts]) => [name, restarts])).toEqual(
    [0, 1, 2, 3, 4].map((n) => [`demo-${n}`, 0]),
  );
  expect(new Set(cluster.podHistory.map(({ metadata }) => metadata.uid)).size).toBe(5);
  expect(cluster.history.map(({ status }) => status?.reason)).not.toContain("VolumeUnbound");

  await cluster.pause();
  await cluster.kubectl(["delete", "configmap", "demo-state"]);
  expect(hasGate(cluster.pod("demo-2"))).toBe(true);
  process.kill(await processOf(cluster.pod("demo-2")), "SIGKILL");
  await until("a member with a gate restarts without the operator", () => {
    const { restartCount, ready } = etcdStatus(cluster.pod("demo-2"));
    return restartCount === 1 && ready;
  });
  await workload.expectNothingLost();
});

scenario("slow volumes: growing back after a recovery waits for them at the same time", async (s) => {
  const cluster = await s.cluster({ ...SLOW, replicas: 2 });
  await cluster.put("kept", "yes");
  const read = async () => cluster.etcdctl(["get", "kept", "--print-value-only"], "demo-0");
  expect(await read()).toBe("yes\n");
  // etcd commits its database a moment after its log, and a recovery reads only the database.
  await cluster.passes(2);
  await wipe(cluster, "demo-1");
  await cluster.has("Available", "Unavailable", /Too few volumes are left/);
  await cluster.scale(3);
  await cluster.request("recover", "demo-0");
  await provisionedAtOnce(cluster, 2);
  await cluster.reaches("has grown back", ({ ready }) => ready === "3/3");
  expect([Object.keys(cluster.ids), await cluster.read("kept")]).toEqual([["demo-2", "demo-3", "demo-4"], "yes"]);
});

scenario(
  "a joiner that waits for its turn runs no etcd, can be evicted, and goes when it is scaled back",
  async (s) => {
    const { cluster, workload } = await s.busyCluster({ replicas: 1, repair: { joinTimeoutSeconds: 600 } });
    const heal = await shunNewcomers(cluster);
    await cluster.scale(3);
    const { name, ...member } = await waitingJoiner(cluster);
    expect(member).toMatchObject({ state: "Planned", reason: "WaitingForTurn" });
    await cluster.has("MemberJoin", "PeerUnreachable", new RegExp(`${name} waits for its turn`));
    expect(await readdir(await cluster.volume(name))).toEqual(["lost+found"]);
    expect(Object.keys(cluster.pod(name).metadata.labels).join()).not.toMatch(/role|serving/);

    const { uid } = cluster.pod(name).metadata;
    const body = { apiVersion: "policy/v1", kind: "Eviction", metadata: { name } };
    await api.transport.read({ method: "POST", path: `/api/v1/namespaces/${s.namespace}/pods/${name}/eviction`, body });
    await until("its next Pod waits too", () => cluster.pod(name)?.metadata.uid !== uid && isAtGate(cluster.pod(name)));

    await cluster.scale(2);
    await until("its Pod is gone", () => !cluster.pod(name));
    await heal();
    await cluster.expectWhole(2);
    const itsPods = cluster.podHistory.filter(({ metadata }) => metadata.name === name);
    expect(itsPods.filter((pod) => etcdStatus(pod)?.containerID)).toEqual([]);
    expect([await cluster.said("LearnerAdded"), await cluster.said("JoinRolledBack")]).toEqual([
      [expect.anything()],
      [],
    ]);
    await workload.expectNothingLost();
  },
);

scenario("a joiner that gets no node blocks no other, and is named when its turn comes", async (s) => {
  const nowhere = patched([{ op: "add", path: "/spec/nodeSelector", value: { "no-node": "has-this" } }]);
  await installWebhook(s, POD_CREATIONS, ({ metadata }) => (metadata.name === "demo-1" ? nowhere : ALLOWED));
  const cluster = await s.handle();
  await cluster.apply({});
  await cluster.reaches("has two voters", ({ readyReplicas }) => readyReplicas === 2);
  await cluster.has("MemberJoin", "Unschedulable", /^demo-1 cannot join: the scheduler says/);
  await cluster.request("replace", "demo-1");
  await cluster.expectWhole(3);
  expect(Object.keys(cluster.ids)).toEqual(["demo-0", "demo-2", "demo-3"]);
});

scenario("members join although admission removes the gate or refuses it", async (s) => {
  await installWebhook(s, POD_CREATIONS, (pod) => {
    const at = pod.spec.containers[0].volumeMounts.findIndex(({ subPathExpr }) => subPathExpr);
    if (at < 0) return ALLOWED;
    return pod.metadata.name === "demo-1"
      ? patched([{ op: "remove", path: `/spec/containers/0/volumeMounts/${at}` }])
      : { allowed: false, status: { code: 403, message: "subpaths are forbidden" } };
  });
  const cluster = await s.cluster();
  await cluster.expectWhole(3);
  expect([Object.keys(cluster.ids), hasGate(cluster.pod("demo-2"))]).toEqual([["demo-0", "demo-1", "demo-2"], false]);
});
