/** The Job that replays a history. test/contract/replay.test.ts has more kinds of history. */
import { expect } from "@jest/globals";
import { writeSegments } from "../segments.js";
import { bucketFor, grown, restore, revisionOf, shipped } from "./support/backups.js";
import type { TestCluster } from "./support/cluster.js";
import { copyProcess } from "./support/restore-job.js";
import { scenario } from "./support/scenario.js";
import { shippingTo } from "./support/shipping.js";

const bytes = (text: string) => Buffer.from(text);
const keysIn = (cluster: TestCluster) => cluster.use(async (client) => (await client.getAll().exec()).kvs);

scenario("a large deletion and a key that is changed twice replay, with authentication on", async (s) => {
  const cluster = await s.handle();
  const { s3 } = await bucketFor(cluster);
  await cluster.apply({ replicas: 1, auth: { enabled: true }, backup: shippingTo(s3) });
  const { clusterID } = await cluster.ready();
  await shipped(cluster);
  const lease = "9007199254740993";
  const revision = await cluster.use(async (client) => {
    for (let n = 0; n < 100; n++)
      await client.kv.txn({
        success: Array.from({ length: 120 }, (_, i) => ({ request_put: { key: bytes(`many/${n}/${i}`) } })),
      });
    await client.delete().prefix("many/");
    await client.leaseClient.leaseGrant({ ID: lease, TTL: 3600 });
    await client.put("z/config").value("old");
    const fromKey = { key: bytes("z/"), range_end: Buffer.of(0) };
    const config = { key: bytes("z/config"), value: bytes("new"), lease };
    await client.kv.txn({ success: [{ request_delete_range: fromKey }, { request_put: config }] });
    return revisionOf(client.put("last").value("x").exec());
  });
  const before = await keysIn(cluster);
  await cluster.put("too-late");
  await shipped(cluster);
  expect(await cluster.said("HistoryGap")).toEqual([]);

  expect(await restore(cluster, "back", { pointInTime: { revision } })).toMatchObject({ phase: "Succeeded", revision });
  await grown(cluster, 1, clusterID);
  expect([await keysIn(cluster), before.map((kv) => kv.lease)]).toEqual([before, ["0", lease]]);
});

scenario("a replay that misses its revision serves nothing, and one whose etcd is killed is tried again", async (s) => {
  const cluster = await s.handle();
  const bucket = await bucketFor(cluster);
  await cluster.apply({ replicas: 1, version: "3.5.37", backup: shippingTo(bucket.s3) });
  const { clusterID } = await cluster.ready();
  await shipped(cluster);
  const after = await revisionOf(cluster.put("k"));
  await shipped(cluster);
  const folder = `${s.namespace}/demo`;
  const last = await writeSegments({ folder: `${folder}/${clusterID}`, clusterID, after, write: bucket.put }, [
    ...Array.from({ length: 20_000 }, () => ({ changes: [{ key: bytes("k"), value: bytes("x") }] })),
    { changes: [{ key: bytes("never-written") }] },
  ]);

  const copy = await s.handle("copy");
  const source = { s3: { ...bucket.s3, key: folder }, pointInTime: { revision: last - 1 } };
  await copy.apply({ replicas: 1, version: "3.5.37", restore: source });
  process.kill(await copyProcess(copy), "SIGKILL");

  expect((await restore(cluster, "wrong", { pointInTime: { revision: last } })).message).toMatch(
    new RegExp(`^Nothing has changed.*led to revision ${last - 1} and not to ${last}`),
  );
  expect([cluster.status.clusterID, await keysIn(cluster)]).toMatchObject([clusterID, [{ version: "1" }]]);
  await copy.ready();
  expect(await keysIn(copy)).toMatchObject([{ version: "20001", mod_revision: String(last - 1) }]);
});
