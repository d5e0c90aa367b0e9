/** Deleting a claim or an EtcdCluster in a hurry, or with options. */
import { expect } from "@jest/globals";
import { until } from "../../tools/lab/until.js";
import type { TestCluster } from "./support/cluster.js";
import { scenario } from "./support/scenario.js";
import { allowDeletion } from "./support/volumes.js";

const pvcsOf = async (cluster: TestCluster) =>
  (await cluster.list("PersistentVolumeClaim")).map(({ metadata }) => [metadata.uid, metadata.deletionTimestamp]);

async function clusterWithData(s, spec = {}): Promise<TestCluster> {
  const cluster = await s.cluster({ replicas: 1, ...spec });
  await cluster.put("kept", "yes");
  return cluster;
}

async function retain(cluster: TestCluster) {
  await cluster.kubectl(["delete", "etcd", "demo"]);
  await until("the Pods are gone", () => cluster.pods.length === 0);
}

for (const [what, change] of [
  ["a stop", { replicas: 0 }],
  ["a rollout", { options: { "snapshot-count": 5000 } }],
] as const) {
  scenario(`the only claim is deleted before ${what}: the data is copied first`, async (s) => {
    const cluster = await clusterWithData(s);
    const { clusterID } = cluster.status;
    await cluster.pause();
    await allowDeletion(cluster, "demo-0");
    await cluster.kubectl(["delete", "pvc", "--all", "--wait=false"]);
    await cluster.patch({ paused: false, ...change });
    await cluster.shows("Ready", "Registering", /PVCs of demo-0 are being deleted, and only their Pods keep/);
    await cluster.reaches("is at rest", ({ phase }) => phase === ("replicas" in change ? "Stopped" : "Running"));
    await cluster.scale(1);
    await cluster.expectWhole(1);
    expect([cluster.status.clusterID, await cluster.read("kept")]).toEqual([clusterID, "yes"]);
    expect(await cluster.says("MemberRemoved")).toEqual(["Removed demo-0: its PVC is being deleted."]);
  });
}

scenario(
  "an EtcdCluster that never ran the data cannot delete it, and a refused spec takes nothing away",
  async (s) => {
    const cluster = await clusterWithData(s);
    const pvcs = await pvcsOf(cluster);
    await retain(cluster);
    for (const [spec, reason] of [
      [{ tls: { mode: "Disabled" } }, "PreCheckFailed"],
      [{ replicas: 0 }, "Stopped"],
    ] as const) {
      await cluster.apply({ replicas: 1, terminationPolicy: "Delete", ...spec });
      await cluster.has("Ready", reason);
      // As in a manifest that was exported from a running cluster.
      await cluster.kubectl([
        "patch",
        "etcd",
        "demo",
        "--type=merge",
        "-p",
        '{"metadata":{"finalizers":["etcd.quorate.dev/delete-data"]}}',
      ]);
      await retain(cluster);
      expect(await pvcsOf(cluster)).toEqual(pvcs);
    }

    await cluster.apply({ replicas: 1, services: [{ name: "apps" }] });
    await cluster.ready();
    const { runs } = cluster;
    await cluster.apply({ replicas: 0, version: "3.8.0", terminationPolicy: "Delete" });
    await cluster.has("Ready", "PreCheckFailed", /cannot go from 3.6.17 straight to 3.8.0/);
    await cluster.passes(2);
    expect([cluster.runs, await cluster.names("Service")]).toEqual([runs, ["demo-0", "demo-apps", "demo-client"]]);
    const manifest = { apiVersion: "etcd.quorate.dev/v1alpha1", kind: "EtcdCluster", metadata: { name: "demo" } };
    await cluster.kubectl(["replace", "--force", "-f", "-"], { ...manifest, spec: { replicas: 1 } });
    await until("the Pod is new", () => cluster.runs[0] && cluster.runs[0][1] !== runs[0]?.[1]);
    await cluster.ready();
    expect([await pvcsOf(cluster), await cluster.read("kept")]).toEqual([pvcs, "yes"]);
  },
);

scenario(
  "--cascade=orphan keeps Pods and claims under the policy Delete, and applying again takes them back",
  async (s) => {
    const cluster = await clusterWithData(s, { terminationPolicy: "Delete" });
    const [pvcs, { runs }] = [await pvcsOf(cluster), cluster];
    await cluster.kubectl(["delete", "etcd", "demo", "--cascade=orphan"]);
    expect([await pvcsOf(cluster), cluster.runs]).toEqual([pvcs, runs]);

    await cluster.apply({ replicas: 1, terminationPolicy: "Delete" });
    await cluster.ready();
    expect([cluster.runs, await cluster.read("kept")]).toEqual([runs, "yes"]);
    const { "tls.crt": certificate = "" } = await cluster.secret("demo-ca");
    const { labels } = (await cluster.get("Secret", "demo-ca")).metadata;
    await cluster.putSecret("a-copy", { "tls.crt": certificate }, labels);
    await cluster.kubectl(["delete", "etcd", "demo"]);
    expect([await pvcsOf(cluster), await cluster.names("Secret")]).toEqual([[], ["a-copy"]]);
  },
);
