/** Deletions and stray records that must not cost a cluster its data. */
import { expect } from "@jest/globals";
import { until } from "../../tools/lab/until.js";
import { conditionIn, type TestCluster } from "./support/cluster.js";
import { kubectl } from "./support/kube.js";
import { scenario } from "./support/scenario.js";
import { allowDeletion } from "./support/volumes.js";

const REFUSED = /holds data of the EtcdCluster demo.*allow-deletion=true/s;
const deletePVCs = (cluster: TestCluster, ...which: string[]) =>
  cluster.kubectl(["delete", "pvc", ...which, "--wait=false"]);

async function deletePods(cluster: TestCluster, ...options: string[]) {
  const old = cluster.pods.map(({ metadata }) => metadata.uid);
  await cluster.kubectl(["delete", "pods", "-l", cluster.selector, "--wait=false", ...options]);
  const isNewAndReady = ({ metadata, status }) => !old.includes(metadata.uid) && status.containerStatuses?.[0].ready;
  await until("every Pod is back", () => cluster.pods.filter(isNewAndReady).length === old.length);
  await cluster.expectWhole(old.length);
}

scenario("the only member's PVC cannot be deleted, running or stopped, until its EtcdCluster is gone", async (s) => {
  const cluster = await s.cluster({ replicas: 1 });
  const { clusterID } = cluster.status;
  await cluster.put("kept", "yes");
  await expect(deletePVCs(cluster, "demo-0")).rejects.toThrow(REFUSED);
  await deletePods(cluster, "--force", "--grace-period=0");

  await cluster.stop();
  const cleanUp = ["delete", "pvc,secrets,configmaps,controllerrevisions", "-l", cluster.selector];
  await expect(cluster.kubectl(cleanUp)).rejects.toThrow(REFUSED);
  await cluster.scale(1);
  await cluster.expectWhole(1);
  expect([cluster.status.clusterID, await cluster.read("kept")]).toEqual([clusterID, "yes"]);

  await cluster.kubectl(["delete", "etcd", "demo"]);
  await until("the Pod is gone", () => cluster.pods.length === 0);
  await cluster.kubectl(cleanUp);
  expect(await cluster.names("PersistentVolumeClaim")).toEqual([]);
});

scenario("three members outlive the deletion of all PVCs and Pods, and their namespace can be deleted", async (s) => {
  const cluster = await s.cluster();
  const { ids } = cluster;
  await cluster.put("kept", "yes");
  await expect(deletePVCs(cluster, "--all")).rejects.toThrow(REFUSED);
  const collection = `/api/v1/namespaces/${s.namespace}/persistentvolumeclaims`;
  await expect(kubectl(["delete", "--raw", collection])).rejects.toThrow(REFUSED);
  await deletePods(cluster);
  expect([cluster.ids, await cluster.read("kept")]).toEqual([ids, "yes"]);

  await kubectl(["delete", "namespace", s.namespace, "--wait=false"]);
  await until("the PVCs are gone", async () => (await cluster.names("PersistentVolumeClaim")).length === 0);
});

scenario("a stopped cluster that has lost two of three PVCs says so when it starts", async (s) => {
  const cluster = await s.cluster();
  await cluster.put("kept", "yes");
  await cluster.stop();
  await allowDeletion(cluster, "demo-1", "demo-2");
  await cluster.kubectl(["delete", "pvc", "demo-1", "demo-2"]);
  await cluster.has("Ready", "Stopped", /demo-1 is lost.*demo-2 is lost/);
  const since = cluster.history.length;
  await cluster.scale(3);
  await cluster.has("Ready", "Unavailable", /Too few volumes are left.*recover=demo-0$/);
  await expect(deletePVCs(cluster, "demo-0")).rejects.toThrow(REFUSED);
  expect(cluster.history.slice(since).map(({ status }) => conditionIn(status, "Ready").reason)).not.toContain(
    "Starting",
  );

  await cluster.request("replace", "demo-0");
  expect(await cluster.says("RequestIgnored")).toEqual([
    expect.stringMatching(/replace=demo-0: there is no quorum.*demo-0 has the only copy of the data/),
  ]);
  expect(await cluster.said("RequestAccepted")).toEqual([]);
});

scenario("a stray retired annotation starts no recovery, even if the stored state is lost", async (s) => {
  const cluster = await s.cluster({ replicas: 1 });
  const [{ clusterID }, { ids }] = [cluster.status, cluster];
  await cluster.put("kept", "yes");
  await cluster.stop();
  await cluster.kubectl(["annotate", "pvc", "demo-0", "etcd.quorate.dev/retired=demo-0"]);
  await cluster.kubectl(["delete", "configmap", "demo-state"]);
  await until("the stored state is rebuilt", () => cluster.get("ConfigMap", "demo-state"));
  await cluster.scale(1);
  await cluster.expectWhole(1);
  expect([cluster.status.clusterID, cluster.ids, await cluster.read("kept")]).toEqual([clusterID, ids, "yes"]);
});
