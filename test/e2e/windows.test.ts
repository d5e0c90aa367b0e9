/** The window of a continuous backup stays true through changes that are hard to ship or to restore. */
import { expect } from "@jest/globals";
import { ageKey, bucketFor, contentOf, grown, restore, revisionOf, shipped } from "./support/backups.js";
import { BRISK, rolledOut } from "./support/rollouts.js";
import { scenario } from "./support/scenario.js";
import { shippersOf, shippingTo } from "./support/shipping.js";

scenario("after a downgrade and a new key, the window starts anew and the latest restores", async (s) => {
  const cluster = await s.handle();
  const [bucket, first, second] = [await bucketFor(cluster), await ageKey(), await ageKey()];
  const encryption = { recipients: [first.recipient], identitySecretName: "identity" };
  await cluster.apply({
    replicas: 1,
    version: "3.7.5",
    rollout: BRISK,
    backup: { ...shippingTo(bucket.s3), encryption },
  });
  const { clusterID } = await cluster.ready();
  await cluster.put("first");
  const windows = [await shipped(cluster)];
  const startsAnew = async (key: string) => {
    await cluster.put(key);
    await cluster.reaches(
      "has a new window",
      ({ backup }) => backup?.recoverableFrom > windows.at(-1).recoverableUntil,
    );
    windows.push(await shipped(cluster));
  };
  await cluster.patch({ version: "3.6.17" });
  await rolledOut(cluster);
  await startsAnew("downgraded");
  await cluster.patch({ backup: { encryption: { recipients: [second.recipient] } } });
  await startsAnew("rekeyed");
  expect(windows.map(({ earlier = [] }) => earlier.length)).toEqual([0, 0, 1]);

  await cluster.putSecret("identity", { identity: second.identity });
  expect(await restore(cluster, "latest", { pointInTime: { latest: true } })).toMatchObject({ phase: "Succeeded" });
  await grown(cluster, 1, clusterID);
  expect(Object.keys(await contentOf(cluster))).toEqual(["downgraded", "first", "rekeyed"]);
});

scenario("a time that the shipper did not see is refused, and a backlog of small keys is shipped", async (s) => {
  const cluster = await s.handle();
  const bucket = await bucketFor(cluster);
  await cluster.apply({ replicas: 1, backup: shippingTo(bucket.s3) });
  await cluster.ready();
  await shipped(cluster);
  const before = await revisionOf(cluster.put("before"));
  await shipped(cluster);
  const [{ metadata }] = await shippersOf(cluster);
  await cluster.pause();
  await cluster.kubectl(["delete", "pod", metadata.name]);
  await cluster.put("unseen");
  const time = new Date().toISOString();
  const last = await revisionOf(cluster.put("unseen-too"));
  await cluster.patch({ paused: false });
  const { unobserved } = await shipped(cluster);
  expect((await restore(cluster, "unseen", { pointInTime: { time } })).message).toMatch(
    new RegExp(`^Nothing has changed.*between revision (1|${before}), of 20.*, and revision ${last}, of 20`),
  );
  expect(unobserved.at(-1)).toMatchObject({ untilRevision: last });

  await cluster.use(async (client) => {
    for (let n = 0; n < 300; n++)
      await client.kv.txn({
        success: Array.from({ length: 100 }, (_, i) => ({ request_put: { key: Buffer.from(`small/${n}/${i}`) } })),
      });
    await client.delete().prefix("small/");
  });
  await shipped(cluster);
  expect(await cluster.said("HistoryGap")).toEqual([]);
});

scenario("a revision that changes one key twice is shipped, and restores", async (s) => {
  const cluster = await s.handle();
  const bucket = await bucketFor(cluster);
  await cluster.apply({ replicas: 1, backup: shippingTo(bucket.s3) });
  const { clusterID } = await cluster.ready();
  await cluster.put("z/config", "old");
  await shipped(cluster);
  const success = [
    { request_delete_range: { key: Buffer.from("z/"), range_end: Buffer.of(0) } },
    { request_put: { key: Buffer.from("z/config"), value: Buffer.from("new") } },
  ];
  await cluster.use((client) => client.kv.txn({ success }));
  await shipped(cluster);
  await cluster.put("later");
  await shipped(cluster);
  expect(await restore(cluster, "latest", { pointInTime: { latest: true } })).toMatchObject({ phase: "Succeeded" });
  await grown(cluster, 1, clusterID);
  expect(await contentOf(cluster)).toEqual({ "z/config": "new", later: "x" });
  expect(await cluster.said("HistoryGap")).toEqual([]);
});
