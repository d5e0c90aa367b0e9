/** Folders that hold more than one history. */
import { expect } from "@jest/globals";
import { until } from "../../tools/lab/until.js";
import { bucketFor, contentOf, grown, restore, revisionOf, shipped } from "./support/backups.js";
import { scenario } from "./support/scenario.js";
import { shippingTo } from "./support/shipping.js";

scenario("a restore in place takes nothing from a drill that wrote into the same folder", async (s) => {
  const [cluster, drill] = [await s.handle(), await s.handle("drill")];
  const bucket = await bucketFor(cluster);
  for (const each of [cluster, drill]) {
    await each.apply({ replicas: 1, backup: shippingTo(bucket.s3) });
    await each.ready();
    await each.put("owner", each.name);
    await shipped(each);
  }
  const time = new Date().toISOString();
  for (const each of [cluster, drill]) await each.put("later").then(() => shipped(each));
  // In another Kubernetes cluster, the drill would have had the same name.
  for (const key of (await bucket.keys()).filter((each) => each.includes("/drill/")))
    await bucket.put(key.replace("/drill/", "/demo/"), await bucket.get(key));
  await drill.kubectl(["delete", "etcdclusters", "drill", "--wait=false"]);

  const { clusterID } = cluster.status;
  expect(await restore(cluster, "back", { pointInTime: { time } })).toMatchObject({
    phase: "Succeeded",
    message: expect.stringContaining(clusterID),
  });
  await grown(cluster, 1, clusterID);
  expect(await contentOf(cluster)).toEqual({ owner: "demo" });
  expect(cluster.status.lineage).toMatchObject({ restoredFrom: clusterID });
  expect((await shipped(cluster)).earlier).toMatchObject([{ clusterID }]);
});

scenario(
  "after a disaster, an empty cluster's backup is not taken for the data, nor is an older history",
  async (s) => {
    const cluster = await s.handle();
    const bucket = await bucketFor(cluster);
    const spec = { replicas: 1, terminationPolicy: "Delete", backup: shippingTo(bucket.s3) };
    await cluster.apply(spec);
    const { clusterID: original } = await cluster.ready();
    await cluster.put("data");
    await shipped(cluster);
    await cluster.kubectl(["delete", "etcdclusters", "demo"]);
    await cluster.apply(spec);
    const { clusterID: empty } = await cluster.reaches(
      "is new",
      (it) => it.reason === "ClusterReady" && it.clusterID !== original,
    );
    await shipped(cluster);

    const latest = { s3: { ...bucket.s3, key: `${s.namespace}/demo` }, pointInTime: { latest: true } };
    const copy = await s.handle("copy");
    await copy.apply({ replicas: 1, restore: latest });
    await copy.has(
      "Restored",
      "RestoreFailed",
      new RegExp(`name one in clusterID: ${empty} \\(20.*KiB.*; ${original} \\(20`),
    );
    await copy.patch({ paused: true });

    expect(await restore(cluster, "named", { ...latest, clusterID: original })).toMatchObject({ phase: "Succeeded" });
    const { clusterID: restored } = await grown(cluster, 1, empty);
    await shipped(cluster);
    const last = await revisionOf(cluster.put("since"));
    const { recoverableFrom } = await shipped(cluster);

    // The three histories are now one line, whose only snapshot goes as under a lifecycle rule.
    await cluster.pause();
    for (const key of await bucket.keys()) if (new RegExp(`/${restored}/2`).test(key)) await bucket.remove(key);
    await copy.patch({ paused: false });
    await copy.has(
      "Restored",
      "RestoreFailed",
      new RegExp(`${restored} .*revision ${last}, no snapshot and 1 segments`),
    );
    await until("status no longer offers the lost window", () => !cluster.status.backup);
    await cluster.patch({ paused: false });
    await cluster.reaches("has a new window", ({ backup }) => backup?.recoverableFrom > recoverableFrom);
    await copy.ready();
    expect(await contentOf(copy)).toEqual({ data: "x", since: "x" });
  },
);
