import { readFile, writeFile } from "node:fs/promises";
import { createHash } from "node:crypto";
import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { segmentsAmong } from "../../src/agent/history/segment-name.js";
import { verify } from "../../src/agent/save.js";
import { list } from "../../src/agent/stores/store.js";
import { until } from "../../tools/lab/until.js";
import { ETCD_MINORS } from "../../tools/lab/versions.js";
import { connect } from "../etcd-client.js";
import { withBackups } from "./history.js";

const MIB = 2 ** 20;
const sha256 = (content: Buffer) => createHash("sha256").update(content).digest();

/** Every key at a revision, a few at a time. */
async function keysAt(client, revision = 0) {
  const keys: any[] = [];
  const all = { key: Buffer.of(0), range_end: Buffer.of(0), revision };
  for (const { key } of (await client.kv.range({ ...all, key: Buffer.from("k"), keys_only: true })).kvs) {
    const [kv] = (await client.kv.range({ key, revision })).kvs;
    keys.push({ ...kv, key: String(kv.key), value: sha256(kv.value).toString("hex") });
  }
  return { keys, bulk: (await client.kv.range({ ...all, range_end: Buffer.from("k"), count_only: true })).count };
}

const key = fc.nat(7).map((n) => Buffer.from(`k/${n % 2}/${n}`));
const Write = fc.oneof(
  {
    weight: 6,
    arbitrary: fc.record({
      kind: fc.constant("put"),
      key,
      size: fc.constantFrom(0, 9, 9, 9, MIB),
      ttl: fc.constantFrom(0, 0, 2, 600),
    }),
  },
  {
    weight: 2,
    arbitrary: fc.record({ kind: fc.constant("txn"), keys: fc.uniqueArray(key, { minLength: 2, selector: String }) }),
  },
  fc.record({ kind: fc.constantFrom("deletePrefix", "revoke"), n: fc.nat(1) }),
);

/** Makes the writes, and notes each lease's TTL. */
async function write(client, writes: any[], ttls: Map<string, string>) {
  for (const [i, { kind, key, size, ttl, keys, n }] of writes.entries()) {
    if (kind === "deletePrefix") await client.delete().prefix(`k/${n}/`);
    if (kind === "revoke")
      await client.leaseClient.leaseRevoke({ ID: [...ttls.keys()].at(-1) ?? "1" }).catch(() => undefined);
    if (kind === "txn")
      await client.kv.txn({
        success: keys.map((each, j) =>
          j % 2 ? { request_delete_range: { key: each } } : { request_put: { key: each, value: each } },
        ),
      });
    if (kind !== "put") continue;
    const lease = ttl ? (await client.leaseClient.leaseGrant({ TTL: ttl })).ID : undefined;
    // On a busy machine a short lease can end before its key is put.
    await client.kv
      .put({ key, value: Buffer.alloc(size, i), lease })
      .catch((error) => expect(error.message).toContain("lease not found"));
    if (lease) ttls.set(lease, String(ttl));
  }
}

/** Three times what one request may hold, and so what one reply of a watch holds. */
async function deleteBulk(client) {
  for (let n = 0; n < 40; n++)
    await client.kv.txn({
      success: Array.from({ length: 120 }, (_, i) => ({
        request_put: { key: Buffer.from(`bulk/${n}/${i}`.padEnd(1000)) },
      })),
    });
  return Number((await client.delete().prefix("bulk/")).header.revision);
}

test.each(["3.5.6", ...ETCD_MINORS].map((version, seed) => [version, seed] as const))(
  "on %s, a replay to any revision equals the source at that revision",
  (version, seed) =>
    withBackups(version, async (backups, client, source) => {
      const [first, second, third] = fc.sample(fc.array(Write, { minLength: 30, maxLength: 30 }), { seed, numRuns: 3 });
      const ttls = new Map<string, string>();
      await backups.save();
      // Two shippers at once, of which one dies, and a snapshot amid the writes.
      backups.ship();
      backups.ship(backups.store, 130);
      await write(client, first, ttls);
      await Promise.all([backups.save(), write(client, second, ttls)]);
      await backups.stopShipping();
      const shipper = backups.ship();
      const bulk = await deleteBulk(client);
      await write(client, third, ttls);
      await until("the short leases have ended", async () =>
        (await source.ask((it) => it.keyspace.leases())).every((lease) => ttls.get(lease) !== "2"),
      );
      const { window, lostRevision } = await backups.caughtUp(shipper);
      expect(lostRevision).toBeUndefined();

      const revisions = [
        ...fc.sample(fc.integer({ min: 1, max: window!.recoverableRevision }), { seed, numRuns: 4 }),
        bulk - 1,
        bulk,
        window!.recoverableRevision,
      ];
      for (const revision of revisions) {
        const copy = await backups.replayTo({ revision });
        const restored = connect(copy.endpoint);
        const found = await keysAt(restored);
        expect([copy.revision, found]).toEqual([revision, await keysAt(client, revision)]);
        for (const { lease } of found.keys.filter((each) => each.lease !== "0")) {
          const { grantedTTL } = await restored.leaseClient.leaseTimeToLive({ ID: lease });
          const isGone = (await client.leaseClient.leaseTimeToLive({ ID: lease })).TTL === "-1";
          expect([ttls.get(lease), ...(isGone ? ["60"] : [])]).toContain(grantedTTL);
        }
        restored.close();
        await copy.end();
      }
    })(),
);

test(
  "without the store a shipper holds a bounded amount, and afterwards ships all that etcd has kept",
  withBackups("3.6.17", async (backups, client) => {
    await backups.save();
    const written: string[] = [];
    let isAway = true;
    const store = Object.assign(Object.create(backups.store), {
      write: (key, content) =>
        isAway
          ? Promise.reject(new Error("no route"))
          : backups.store.write(key, content).then(() => written.push(key)),
    });
    const shipper = backups.ship(store);
    for (let n = 0; n < 60; n++) await client.put("k").value(Buffer.alloc(MIB, n));
    await until("it says why", () => backups.report(shipper).trouble?.message === "the store: no route");
    await until("it is full", () => shipper.backlog.bytes >= 16 * MIB);
    expect(shipper.backlog.bytes).toBeLessThan(24 * MIB);
    isAway = false;
    expect(await backups.caughtUp(shipper)).toMatchObject({
      trouble: undefined,
      lostRevision: undefined,
      needsSnapshot: false,
      window: { recoverableRevision: 61 },
    });
  }),
);

test(
  "a segment that is deleted ends the window, and asks for a snapshot",
  withBackups("3.6.17", async (backups, client) => {
    await backups.save();
    const shipper = backups.ship();
    for (let n = 0; n < 3; n++)
      await client
        .put("k")
        .value("x")
        .then(() => backups.caughtUp(shipper));
    await backups.store.delete(segmentsAmong(await list(backups.store, ""))[1]!.key);
    const again = { failedRestores: "one" };
    const report = await until(
      "it has listed the store",
      () => backups.report(shipper, again).listedAfter && backups.report(shipper, again),
    );
    expect(report).toMatchObject({ needsSnapshot: true, window: { recoverableRevision: 2 } });
    await expect(backups.replayTo({ latest: true })).rejects.toThrow(/3 to 3 are missing.*is revision 2,/);
  }),
);

test.each(["3.5.6", ...ETCD_MINORS])(
  "on %s, a verification passes a good snapshot, also at a compacted revision, and no other",
  (version) =>
    withBackups(version, async (backups, client, source) => {
      const verified = async (spoil = (content: Buffer) => content) => {
        const scratch = await backups.scratch();
        const task = await backups.save(scratch.work);
        const body = spoil((await readFile(scratch.work.snapshot)).subarray(0, -32));
        await writeFile(scratch.work.snapshot, Buffer.concat([body, sha256(body)]));
        await backups.startCopy(scratch);
        return verify(task, backups.store, scratch.work).finally(() => scratch.process.kill());
      };
      await client.put("k").value("an-earlier-value");
      const { revision } = (await client.put("k").value("the-original-value")).header;
      await source.ask((it) => it.accounts.apply([{ name: "root", permissions: [] }]));
      expect((await verified()).verified).toBe("Restore");
      await source.ask((it) => it.compact(Number(revision)));
      expect((await verified()).verified).toBe("Restore");
      const altered = (content: Buffer) =>
        Buffer.from(content.toString("latin1").replaceAll("the-original", "THE-ORIGINAL"), "latin1");
      await expect(verified(altered)).rejects.toThrow(/it has the hash \d+ at revision 3, and the member has/);
      expect((await list(backups.store, "")).filter(({ key }) => key.endsWith(".db"))).toHaveLength(2);
    })(),
);

test(
  "a gap is reported until it is known to have its snapshot",
  withBackups("3.6.17", async (backups, client, source) => {
    await backups.save();
    for (let n = 0; n < 3; n++) await client.put("k").value("x");
    await source.ask((it) => it.compact(4));
    const shipper = backups.ship();
    await until("it has met the gap", () => backups.report(shipper).lostRevision);
    expect(backups.report(shipper, { closedGap: 3 })).toMatchObject({
      lostRevision: 4,
      needsSnapshot: true,
      window: { recoverableRevision: 1 },
    });
    await backups.save();
    await backups.caughtUp(shipper);
    expect(backups.report(shipper, { closedGap: 4 })).toMatchObject({
      lostRevision: undefined,
      needsSnapshot: false,
      window: { recoverableRevision: 4 },
    });
  }),
);
