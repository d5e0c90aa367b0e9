/** Members that take long to load, and volumes that take long to grow. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { expect } from "@jest/globals";
import { processOf } from "../../tools/lab/faults.js";
import { until } from "../../tools/lab/until.js";
import { conditionIn } from "./support/cluster.js";
import { scenario } from "./support/scenario.js";

/** Restarts etcd with its database locked, so that it runs and never passes its startup probe. */
async function loadSlowly(s, cluster, member: string) {
  const holder = spawn("flock", ["--no-fork", `${await cluster.volume(member)}/data/member/snap/db`, "cat"]);
  const release = () => holder.kill();
  s.finally(release);
  await until("the lock is asked for", async () =>
    new RegExp(`-> FLOCK +\\w+ +WRITE +${holder.pid} `).test(await readFile("/proc/locks", "utf8")),
  );
  process.kill(await processOf(cluster.pod(member)), "SIGKILL");
  holder.stdin.write("locked\n");
  await once(holder.stdout, "data");
  await cluster.reaches("loads", (status) => conditionIn(status, "Ready").message.includes("is loading its data"));
  return release;
}

const MORE = { requests: { cpu: "20m", memory: "64Mi" }, limits: { memory: "3Gi" } };
const hasMore = (pod) => pod?.spec.containers[0].resources.limits?.memory === "3Gi";

for (const [replicas, who] of [
  [1, "the only voter"],
  [3, "a voter of a cluster with quorum"],
] as const) {
  scenario(`${who} that loads slowly is restarted for more resources, and for no other change`, async (s) => {
    const cluster = await s.cluster({ replicas, resources: { ...MORE, limits: { memory: "1Gi" } } });
    await cluster.put("kept", "yes");
    const member = cluster.followers[0] ?? "demo-0";
    const release = await loadSlowly(s, cluster, member);
    const { uid } = cluster.pod(member).metadata;

    await cluster.patch({ options: { "log-level": "warn" } });
    await cluster.reaches("rolls out", ({ rollout }) => rollout?.state === "Rolling");
    expect((await cluster.get("Pod", member)).metadata).toEqual(
      expect.not.objectContaining({ deletionTimestamp: expect.anything() }),
    );
    expect(cluster.pod(member).metadata.uid).toBe(uid);

    await cluster.patch({ resources: MORE });
    await until("its Pod has the resources", () => hasMore(cluster.pod(member)));
    release();
    await cluster.expectWhole(replicas);
    expect([cluster.pods.every(hasMore), await cluster.read("kept")]).toEqual([true, "yes"]);
  });
}

scenario("an expansion that does not end is reported, and a pending file system gets one restart", async (s) => {
  // Nothing resizes this class, so the scenario writes what a resizer would. The quota is set, and needs no restart.
  const spec = { replicas: 1, storage: { size: "2Gi", storageClassName: "fixed" }, maintenance: { quota: "256Mi" } };
  const cluster = await s.cluster(spec);
  const { runs } = cluster;
  const setStatus = (status: object) =>
    cluster.kubectl([
      "patch",
      "pvc",
      "demo-0",
      "--subresource=status",
      "--type=merge",
      "-p",
      JSON.stringify({ status }),
    ]);
  const setCondition = (type: string, more = {}) => setStatus({ conditions: [{ type, status: "True", ...more }] });

  await cluster.patch({ storage: { size: "4Gi" } });
  await cluster.has("Progressing", "VolumeExpansion", /PVC demo-0 has 2048 MiB of the requested 4096 MiB/);
  await setCondition("Resizing");
  await cluster.has("Progressing", "VolumeExpansion", /it is Resizing/);
  await setCondition("ControllerResizeError", { message: "the pool is full" });
  await cluster.has("Progressing", "VolumeExpansion", /the pool is full/);
  await setCondition("FileSystemResizePending", { lastTransitionTime: "2100-01-01T00:00:00Z" });
  await cluster.has("Progressing", "VolumeExpansion", /Unless the kubelet grows the file system/);
  expect([cluster.status.reason, cluster.runs]).toEqual(["ClusterReady", runs]);

  await setCondition("FileSystemResizePending", { lastTransitionTime: "2020-01-01T00:00:00Z" });
  await cluster.has("Ready", "ClusterReady", /Mounting the volume again has not grown it/);
  await cluster.passes(3);
  expect(new Set(cluster.podHistory.map(({ metadata }) => metadata.uid)).size).toBe(2);

  await setStatus({ conditions: [], capacity: { storage: "4Gi" } });
  await cluster.has("Progressing", "Idle");
});
