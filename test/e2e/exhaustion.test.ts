/** Members that run out of memory or disk space, and still have sound data. */
import { randomBytes } from "node:crypto";
import { statfs, writeFile } from "node:fs/promises";
import { expect } from "@jest/globals";
import { until } from "../../tools/lab/until.js";
import { conditionIn, type TestCluster } from "./support/cluster.js";
import { scenario } from "./support/scenario.js";

const MIB = 2 ** 20;

const putMany = (cluster: TestCluster, prefix: string, count: number) =>
  cluster.use(async (client) => {
    for (let n = 0; n < count; n++) await client.put(`${prefix}/${n}`).value(randomBytes(500_000)).exec();
  });

const messagesIn = ({ history }: TestCluster) =>
  history.map(({ status }) => `${status?.reason}: ${conditionIn(status, "Ready")?.message}`).join("\n");

for (const version of ["3.5.15", "3.6.17"]) {
  scenario(`a defragmentation without room is named, backs off and loses nothing: ${version}`, async (s) => {
    const cluster = await s.cluster({
      replicas: 1,
      version,
      storage: { size: "256Mi", storageClassName: "bounded" },
      maintenance: { defragmentation: { enabled: false, minFreeSize: "1Mi" } },
    });
    const { ids } = cluster;
    await putMany(cluster, "kept", 16);
    await putMany(cluster, "dropped", 24);
    await cluster.use((client) => client.delete().prefix("dropped/").exec());
    await cluster.ask(async (client) => client.compact((await client.status(10_000)).revision));
    for (const key of ["a", "b", "c"]) await cluster.put(key, "yes");
    const volume = await cluster.volume("demo-0");
    const { bavail, bsize } = await statfs(volume);
    await writeFile(`${volume}/other-files`, Buffer.alloc(bavail * bsize - 3 * MIB));

    await cluster.patch({ maintenance: { defragmentation: { enabled: true } } });
    await cluster.shows("Ready", "ClusterReady", /Defragmenting demo-0 failed.*free space.*tries again at \d{4}-/);
    expect(await cluster.says("MaintenanceFailed")).toEqual([expect.stringContaining("Defragmenting demo-0 failed")]);
    // This version crashes on the first request after such a failure.
    const isBack = ({ restartCount, ready }) => ready && restartCount > 0;
    if (version === "3.5.15")
      await until("etcd is back", () => isBack(cluster.pod("demo-0").status.containerStatuses[0]));
    expect(await cluster.read("c")).toBe("yes");

    await cluster.patch({ storage: { size: "300Mi" } });
    await cluster.says("Defragmented");
    await cluster.has("Progressing", "Idle");
    await cluster.expectWhole(1);
    expect([cluster.ids, await cluster.read("c")]).toEqual([ids, "yes"]);
    expect(messagesIn(cluster)).not.toMatch(/DataLost|damaged|recover=/);
  });
}

scenario("members that are all OOM-killed are named, no recovery is offered, and more memory heals them", async (s) => {
  const cluster = await s.cluster({ resources: { limits: { memory: "96Mi" }, requests: { memory: "96Mi" } } });
  const { ids } = cluster;
  await cluster.put("kept", "yes");
  let round = 0;
  await until("the members have died under the writes", async () => {
    const { reason, message } = conditionIn(cluster.status, "Available");
    if (reason === "Available") await putMany(cluster, `large-${round++}`, 20).catch(() => undefined);
    return message.match(/out of memory \(OOMKilled\) at its limit of 96Mi/g)?.length >= 2;
  });

  await cluster.patch({ resources: { limits: { memory: "1Gi" } } });
  await cluster.expectWhole(3);
  expect([cluster.ids, await cluster.read("kept")]).toEqual([ids, "yes"]);
  expect(messagesIn(cluster)).not.toMatch(/recover=/);
});
