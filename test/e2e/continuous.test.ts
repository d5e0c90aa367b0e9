import { readFile } from "node:fs/promises";
import { expect } from "@jest/globals";
import { processOf } from "../../tools/lab/faults.js";
import { HUB } from "../../tools/lab/network.js";
import { until } from "../../tools/lab/until.js";
import {
  ageKey,
  bucketFor,
  contentOf,
  ENDPOINT,
  grown,
  lineToS3,
  restore,
  revisionOf,
  shipped,
} from "./support/backups.js";
import { enforceNetworkPolicies } from "./support/network-policies.js";
import { pluginFromSource } from "./support/plugin.js";
import { BRISK, rolledOut } from "./support/rollouts.js";
import { scenario } from "./support/scenario.js";
import { EACH_SECOND, shippersOf } from "./support/shipping.js";

scenario("a wrong delete is found in the shipped changes, and undone", async (s) => {
  const cluster = await s.handle();
  const [bucket, key, plugin] = [await bucketFor(cluster), await ageKey(), pluginFromSource(s.namespace)];
  const example = (await readFile("deploy/examples/encrypted.yaml", "utf8"))
    .replace("https://s3.example.com", ENDPOINT)
    .replace("etcd-backups", bucket.s3.bucket)
    .replace(/age1\w+/, key.recipient)
    .replace("\nspec:", "\nspec:\n  replicas: 1")
    .replace("enabled: true", "enabled: true, intervalSeconds: 1");
  await cluster.kubectl(["apply", "-f", "-"], example);
  const { clusterID } = await cluster.ready();
  await shipped(cluster);
  const segments = async () => (await bucket.keys()).filter((each) => each.includes("/changes/"));
  await cluster.passes(2);
  expect(await segments()).toEqual([]);

  const { ID: lease } = await cluster.use((client) => client.leaseClient.leaseGrant({ TTL: 3600 }));
  await cluster.use((client) => client.kv.put({ key: Buffer.from("orders/lock"), value: Buffer.from("held"), lease }));
  for (let n = 0; n < 7; n++) await cluster.put(`orders/${n}`, "a-plain-value");
  const before = await contentOf(cluster);
  const mistake = await revisionOf(cluster.use((client) => client.delete().prefix("orders/").exec()));
  await cluster.put("other");
  await shipped(cluster);
  expect(await segments()).toEqual(expect.arrayContaining([expect.stringMatching(/\.jsonl\.gz\.age$/)]));

  await expect(plugin(["history", "demo"])).rejects.toThrow("no Secret contains the identity");
  await cluster.putSecret("backup-identity", { identity: key.identity });
  const history = await plugin(["history", "demo", "--prefix", "orders/"]);
  expect(history).toMatch(new RegExp(`\n${mistake} +20\\S+Z +DELETE +orders/0\n(.*\n){4} +and 3 more keys\n$`));
  expect(history).not.toMatch(/a-plain-value|other/);
  await expect(plugin(["restore", "demo", `--revision=${mistake + 9}`, "--yes"])).rejects.toThrow(
    new RegExp(`Nothing has changed.*The nearest moment that works is revision ${mistake + 1}`),
  );
  expect(await plugin(["restore", "demo", `--revision=${mistake - 1}`, "--yes"])).toContain(
    `the data of revision ${mistake - 1}.`,
  );
  await grown(cluster, 1, clusterID);
  expect(await contentOf(cluster)).toEqual(before);
  expect((await cluster.use((client) => client.leaseClient.leaseTimeToLive({ ID: lease }))).grantedTTL).toBe("3600");

  // The restored cluster has a history of its own.
  const { recoverableFrom } = await shipped(cluster);
  const last = await revisionOf(cluster.put("after"));
  expect(await shipped(cluster)).toMatchObject({ recoverableFrom, recoverableRevision: last });
  expect((await segments()).filter((each) => !each.includes(clusterID))).toEqual([expect.stringContaining(`${last}-`)]);
});

scenario(
  "shipping goes on after its Pod's death, a rollout and a time without the store, into a new cluster",
  async (s) => {
    const cluster = await s.handle();
    const [bucket, line] = [await bucketFor(cluster), await lineToS3(s)];
    const destination = { s3: { ...bucket.s3, endpoint: line.endpoint } };
    await cluster.apply({
      rollout: BRISK,
      auth: { enabled: true },
      tls: { clientAuth: "Disabled" },
      backup: { destination, continuous: EACH_SECOND },
    });
    await cluster.ready();
    const { recoverableFrom } = await shipped(cluster);
    const workload = await s.workload(cluster, 100);

    const [first] = await shippersOf(cluster);
    process.kill(await processOf(first, "agent"), "SIGKILL");
    await workload.wrote(10);
    await shipped(cluster);
    await cluster.kubectl(["delete", "pod", first.metadata.name, "--wait=false"]);
    await cluster.patch({ version: "3.7.5" });
    await rolledOut(cluster);
    await shipped(cluster);

    line.cutsAfter = 0;
    const { backup: stale } = await cluster.has("BackupReady", "ShippingFailed", /the store: /);
    expect(stale.recoverableRevision).toBeLessThan(Number([...workload.acknowledged.values()].at(-1)));
    line.cutsAfter = undefined;
    await workload.stop();
    expect([(await shipped(cluster)).recoverableFrom, await cluster.said("HistoryGap")]).toEqual([recoverableFrom, []]);
    await cluster.has("BackupReady", "BackupSucceeded");

    const time = new Date().toISOString();
    await cluster.put("too-late");
    await shipped(cluster);
    const source = { s3: { ...bucket.s3, key: `${s.namespace}/demo` }, pointInTime: { time } };
    const copy = await s.cluster({ replicas: 1, version: "3.7.5", restore: source }, "copy");
    const content = await contentOf(copy);
    expect([[...workload.acknowledged.keys()].filter((key) => content[key] !== key), content["too-late"]]).toEqual([
      [],
      undefined,
    ]);

    await cluster.patch({ backup: { continuous: { enabled: false } } });
    await until("the shipper is gone", async () => (await shippersOf(cluster)).length === 0 && !cluster.status.backup);
  },
);

scenario("changes that were compacted before they were shipped are told of, and a new snapshot is taken", async (s) => {
  const cluster = await s.handle();
  const bucket = await bucketFor(cluster);
  await enforceNetworkPolicies(s);
  await cluster.apply({
    replicas: 1,
    // The test itself is outside Kubernetes.
    networkPolicy: { enabled: true, clients: [{ ipBlock: { cidr: `${HUB.replace(/1$/, "0")}/24` } }] },
    backup: { destination: { s3: bucket.s3 }, continuous: EACH_SECOND },
  });
  await cluster.ready();
  await shipped(cluster);
  const kept = await revisionOf(cluster.put("kept"));
  const first = await shipped(cluster);

  const [{ metadata }] = await shippersOf(cluster);
  await cluster.pause();
  await cluster.kubectl(["delete", "pod", metadata.name]);
  const lost = await revisionOf(cluster.put("lost"));
  const compacted = await revisionOf(cluster.put("compacted"));
  await cluster.ask((client) => client.compact(compacted));
  await cluster.patch({ paused: false });
  await cluster.shows("BackupReady", "HistoryGap", new RegExp(`up to revision ${compacted} were compacted`));
  await cluster.has("BackupReady", "BackupSucceeded", /It follows a gap/);
  const second = await shipped(cluster);
  expect([second.recoverableFrom > first.recoverableUntil, (await cluster.says("HistoryGap")).length]).toEqual([
    true,
    1,
  ]);
  expect((await restore(cluster, "into-the-gap", { pointInTime: { revision: lost } })).message).toMatch(
    /nearest moment that works is revision [24],/,
  );

  const last = await revisionOf(cluster.put("last"));
  await shipped(cluster);
  const segment = (await bucket.keys()).findLast((key) => key.includes("/changes/"))!;
  await bucket.put(segment, String(await bucket.get(segment)).replace(btoa("last"), btoa("lest")));
  expect((await restore(cluster, "damaged", { pointInTime: { revision: last } })).message).toMatch(
    new RegExp(`^Nothing has changed.*checksum does not match.*nearest moment that works is revision ${compacted},`),
  );
  const { clusterID } = cluster.status;
  expect(await restore(cluster, "before-the-gap", { pointInTime: { revision: kept } })).toMatchObject({
    phase: "Succeeded",
    revision: kept,
  });
  await grown(cluster, 1, clusterID);
  expect(await contentOf(cluster)).toEqual({ kept: "x" });
});

scenario("shipping outlasts ten minutes without the store", async (s) => {
  const cluster = await s.handle();
  const [bucket, line] = [await bucketFor(cluster), await lineToS3(s)];
  await cluster.apply({
    replicas: 1,
    backup: { destination: { s3: { ...bucket.s3, endpoint: line.endpoint } }, continuous: EACH_SECOND },
  });
  await cluster.ready();
  const before = await shipped(cluster);
  const [{ metadata }] = await shippersOf(cluster);
  line.cutsAfter = 0;
  const end = Date.now() + 600_000;
  // This is more than the shipper holds.
  for (let n = 0; n < 30; n++) await cluster.put("large", "x".repeat(2 ** 20));
  await until("ten minutes have passed", () => Date.now() > end, { seconds: 900, everyMs: 5000 });
  expect((await cluster.has("BackupReady", "ShippingFailed")).backup).toEqual(before);
  line.cutsAfter = undefined;
  expect(await shipped(cluster)).toMatchObject({ recoverableFrom: before.recoverableFrom, recoverableRevision: 31 });
  const pods = (await shippersOf(cluster)).map((pod) => [
    pod.metadata.name,
    pod.status.containerStatuses[0].restartCount,
  ]);
  expect([pods, await cluster.said("HistoryGap")]).toEqual([[[metadata.name, 0]], []]);
});
