/** What protects the data while no operator runs. */
import { expect } from "@jest/globals";
import { until } from "../../../tools/lab/until.js";
import { conditionIn } from "../support/cluster.js";
import { OutsideOperator } from "../support/outside.js";
import { scenario } from "../support/scenario.js";
import { allowDeletion } from "../support/volumes.js";

const REFUSED = /holds data of the EtcdCluster demo/;

scenario("with no operator, a member's PVC is protected, and retired and kept PVCs can be deleted", async (s) => {
  const operator = await OutsideOperator.of(s);
  const cluster = await s.cluster({ replicas: 2 });
  await cluster.put("kept", "yes");
  await cluster.stop();
  await operator.stop();
  await cluster.kubectl(["label", "pvc", "demo-0", "etcd.quorate.dev/cluster-", "etcd.quorate.dev/member-"]);
  await expect(cluster.kubectl(["delete", "pvc", "demo-0"])).rejects.toThrow(REFUSED);
  await allowDeletion(cluster, "demo-1");
  await cluster.kubectl(["delete", "pvc", "demo-1"]);

  // The new process gets no member list from etcd.
  const since = cluster.history.length;
  await cluster.scale(1);
  operator.start();
  await cluster.has("Ready", "Unavailable", /2 of 2 voters.*demo-1: its PVC is gone.*recover=demo-0$/);
  const said = cluster.history.slice(since).map(({ status }) => conditionIn(status, "Ready").message);
  expect(said.join()).not.toContain("The members are starting");

  // The quota refuses a new PVC, so the recovery gets no further than retiring the only copy.
  const quota = { apiVersion: "v1", kind: "ResourceQuota", metadata: { name: "no-pvc" } };
  await cluster.kubectl(["apply", "-f", "-"], { ...quota, spec: { hard: { persistentvolumeclaims: "1" } } });
  await cluster.request("recover", "demo-0");
  await cluster.has("MemberJoin", "VolumeUnbound", /quota/);
  const deleteRetired = () => cluster.kubectl(["delete", "pvc", "-l", `${cluster.selector},etcd.quorate.dev/retired`]);
  await expect(deleteRetired()).rejects.toThrow(REFUSED);
  await cluster.kubectl(["delete", "resourcequota", "no-pvc"]);
  await cluster.ready();
  expect(await cluster.read("kept")).toBe("yes");

  await operator.stop();
  await deleteRetired();
  expect(await cluster.names("PersistentVolumeClaim")).toEqual(["demo-2"]);
  await cluster.kubectl(["delete", "etcd", "demo"]);
  await until("the Pod is gone", () => cluster.pods.length === 0);
  await cluster.kubectl(["delete", "pvc,secrets,configmaps,controllerrevisions", "-l", cluster.selector]);
  expect(await cluster.names("PersistentVolumeClaim")).toEqual([]);
});
