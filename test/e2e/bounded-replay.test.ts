/** A busy cluster gets snapshots that keep its replays short, and no revision is too large to ship. */
import { expect } from "@jest/globals";
import { parseSegmentKey, segmentKey } from "../../src/agent/history/segment-name.js";
import { until } from "../../tools/lab/until.js";
import { ageKey, backUpFor, bucketFor, ended, revisionOf, shipped } from "./support/backups.js";
import { pluginFromSource } from "./support/plugin.js";
import { scenario } from "./support/scenario.js";
import { shippersOf, shippingTo } from "./support/shipping.js";

scenario("a replay of over a minute gets a snapshot, which displaces none and goes with the window", async (s) => {
  const cluster = await s.handle();
  const [bucket, { recipient }] = [await bucketFor(cluster), await ageKey()];
  const backup = { ...shippingTo(bucket.s3), encryption: { recipients: [recipient] }, retention: { count: 1 } };
  await cluster.apply({ replicas: 1, backup });
  await cluster.ready();
  await shipped(cluster);
  const scheduled = await backUpFor(cluster, "scheduled", "schedule");
  await cluster.put("first");
  const revision = await revisionOf(cluster.put("second"));
  const { recoverableFromRevision } = await shipped(cluster);
  const snapshots = async () => (await bucket.keys()).filter((key) => key.endsWith(".db.age"));

  // Changing that many keys would take the lab many minutes. A new shipper knows them only from the name.
  const key = (await bucket.keys()).findLast(parseSegmentKey)!;
  const folder = key.slice(0, key.indexOf("/changes/"));
  await bucket.put(segmentKey(folder, { ...parseSegmentKey(key)!, keys: 1e8 }, ".age"), await bucket.get(key));
  await bucket.remove(key);
  await cluster.kubectl(["delete", "pod", (await shippersOf(cluster))[0].metadata.name]);
  const isForReplay = ({ metadata }) => metadata.annotations?.["etcd.quorate.dev/made-for"]?.startsWith("replay/");
  const replayObjects = async () =>
    JSON.parse(await cluster.kubectl(["get", "etcdbackups", "-o", "json"])).items.filter(isForReplay);
  const { metadata } = await until("a snapshot is asked for", async () => (await replayObjects())[0]);
  const base = await ended(cluster, metadata.name);
  expect(base).toMatchObject({ phase: "Succeeded", revision });
  await cluster.put("third");
  expect(await shipped(cluster)).toMatchObject({ recoverableFromRevision });
  expect(await snapshots()).toEqual([scheduled.key, base.key]);

  const next = await backUpFor(cluster, "next", "schedule");
  expect([await bucket.keys(), await replayObjects()]).toEqual([[next.key, next.key.replace(/db\.age$/, "json")], []]);
});

scenario("a deletion of 600,000 keys is shipped within the shipper's memory, and listed", async (s) => {
  const cluster = await s.handle();
  const bucket = await bucketFor(cluster);
  await cluster.apply({ replicas: 1, backup: { ...shippingTo(bucket.s3), compression: "Gzip" } });
  await cluster.ready();
  await shipped(cluster);
  // These keys make a reply of more than 64 MiB, and a line of 90 MB.
  const puts = (n: number) =>
    Array.from({ length: 125 }, (_, i) => ({ request_put: { key: Buffer.from(`z/${n}/${i}/`.padEnd(104, "k")) } }));
  const before = await cluster.use(async (client) => {
    for (let n = 0; n < 4800; n += 8)
      await Promise.all(Array.from({ length: 8 }, (_, i) => client.kv.txn({ success: puts(n + i) })));
    const { recoverableRevision } = await shipped(cluster);
    // On a busy machine the request times out, and is applied all the same.
    await client
      .delete()
      .prefix("z/")
      .catch((error) => expect(error.message).toContain("timed out"));
    return recoverableRevision;
  });
  await cluster.reaches("has shipped the deletion", ({ backup }) => backup?.recoverableRevision === before + 1);
  const history = await pluginFromSource(s.namespace)(["history", "demo", "--prefix=z/4799/"]);
  expect(history).toMatch(new RegExp(`\n${before + 1} .* DELETE +z/4799/0/k+\n(.*\n){4} +and 120 more keys\n$`));
  const [shipper] = await shippersOf(cluster);
  expect([shipper.status.containerStatuses[0].restartCount, await cluster.said("HistoryGap")]).toEqual([0, []]);
});
