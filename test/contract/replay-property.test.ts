/** Random writes to a real etcd are shipped and replayed, and the result is compared with that etcd. */
import { createHash } from "node:crypto";
import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { until } from "../../tools/lab/until.js";
import { ETCD_MINORS } from "../../tools/lab/versions.js";
import { connect } from "../etcd-client.js";
import { withBackups } from "./history.js";

const MIB = 2 ** 20;
/** Other seeds give other writes, and other revisions to restore. */
const SEEDS = (process.env.QUORATE_SEEDS ?? "0").split(",").map(Number);
const SHORT_TTL = "2";
const UNKNOWN_TTL = "60";

const digest = (content: Buffer) => createHash("sha256").update(content).digest("hex");
const bytes = (text: string) => Buffer.from(text, "latin1");

/** Every key with its value, its revisions, its version and its lease. */
async function keysAt(client, revision: number) {
  const keys: any[] = [];
  const read = async (key: string, end: string, limit: number) => {
    for (let from = bytes(key), more = true; more;) {
      const reply = await client.kv.range({ key: from, range_end: bytes(end), revision, limit });
      for (const kv of reply.kvs) keys.push({ ...kv, key: digest(kv.key), value: digest(kv.value) });
      more = reply.more;
      from = Buffer.concat([reply.kvs.at(-1)?.key ?? from, Buffer.of(0)]);
    }
  };
  // A reply holds 4 MiB, and only the keys from k on have large values.
  await read("\0", "k", 2000).then(() => read("k", "\0", 3));
  return keys;
}

const key = fc.nat(7).map((n) => bytes(`k/${n % 2}/${n}${n === 7 ? "\0\xff" : ""}`));
const Write = fc.oneof(
  {
    weight: 6,
    arbitrary: fc.record({
      kind: fc.constant("put"),
      key,
      size: fc.constantFrom(0, 9, 9, 9, MIB),
      ttl: fc.constantFrom(0, 0, Number(SHORT_TTL), 600, 900),
    }),
  },
  {
    weight: 2,
    arbitrary: fc.record({ kind: fc.constant("txn"), keys: fc.uniqueArray(key, { minLength: 2, selector: String }) }),
  },
  { weight: 3, arbitrary: fc.record({ kind: fc.constantFrom("shareLease", "deleteThenPut", "putThenDelete"), key }) },
  fc.record({ kind: fc.constantFrom("deletePrefix", "revoke"), n: fc.nat(1) }),
);

/** Makes the writes, and notes each lease's TTL. */
async function write(client, writes: any[], ttls: Map<string, string>) {
  // On a busy machine a short lease can end before it is used.
  const unlessEnded = (request: Promise<unknown>) =>
    request.catch((error) => expect(error.message).toContain("lease not found"));
  for (const [i, { kind, key, size, ttl, keys, n }] of writes.entries()) {
    const lastLease = [...ttls.keys()].at(-1) ?? "1";
    // etcd's check for a key that is changed twice misses a deletion that has no end.
    const twice = [{ request_delete_range: { key, range_end: Buffer.of(0) } }, { request_put: { key, value: key } }];
    if (kind === "deleteThenPut") await client.kv.txn({ success: twice });
    if (kind === "putThenDelete") await client.kv.txn({ success: twice.reverse() });
    if (kind === "deletePrefix") await client.delete().prefix(`k/${n}/`);
    if (kind === "revoke") await unlessEnded(client.leaseClient.leaseRevoke({ ID: lastLease }));
    if (kind === "shareLease") await unlessEnded(client.kv.put({ key, value: key, lease: lastLease }));
    if (kind === "txn")
      await client.kv.txn({
        success: keys.map((each, j) =>
          j % 2 ? { request_delete_range: { key: each } } : { request_put: { key: each, value: each } },
        ),
      });
    if (kind !== "put") continue;
    const lease = ttl ? (await client.leaseClient.leaseGrant({ TTL: ttl })).ID : undefined;
    await unlessEnded(client.kv.put({ key, value: Buffer.alloc(size, i), lease }));
    if (lease) ttls.set(lease, String(ttl));
  }
}

/** Three times what one request may hold, and so what one reply of a watch holds. */
async function deleteBulk(client) {
  for (let n = 0; n < 40; n++)
    await client.kv.txn({
      success: Array.from({ length: 120 }, (_, i) => ({ request_put: { key: bytes(`bulk/${n}/${i}`.padEnd(1000)) } })),
    });
  return Number((await client.delete().prefix("bulk/")).header.revision);
}

const leasesIn = async (client): Promise<string[]> =>
  (await client.leaseClient.leaseLeases()).leases.map(({ ID }) => ID);

/** The TTL of each lease. A short one can end while it is read. */
async function ttlsIn(client) {
  const read = async (ID: string) => [ID, (await client.leaseClient.leaseTimeToLive({ ID })).grantedTTL] as const;
  return new Map(await Promise.all((await leasesIn(client)).map(read)));
}

const CASES = [["3.5.6", "off"], ...ETCD_MINORS.map((version) => [version, "on"]), ["3.6.17", "off"]];

test.each(
  SEEDS.flatMap((seed) => CASES.map(([version, auth], n) => [version!, auth!, seed * CASES.length + n] as const)),
)(
  "on %s with authentication %s, a replay to any revision equals the source at that revision (seed %i)",
  (version, auth, seed) =>
    withBackups(version, async (backups, client, source) => {
      const [first, second, third] = fc.sample(fc.array(Write, { minLength: 40, maxLength: 40 }), { seed, numRuns: 3 });
      const ttls = new Map<string, string>();
      if (auth === "on") await source.ask((it) => it.accounts.apply([{ name: "root", permissions: [] }]));
      await backups.save();
      // Two shippers at once, of which one dies, and a snapshot amid the writes.
      backups.ship();
      backups.ship(backups.store, 130);
      await write(client, first!, ttls);
      await Promise.all([backups.save(), write(client, second!, ttls)]);
      await backups.stopShipping();
      const shipper = backups.ship();
      const bulk = await deleteBulk(client);
      await write(client, third!, ttls);
      await until("the short leases have ended", async () =>
        (await leasesIn(client)).every((lease) => ttls.get(lease) !== SHORT_TTL),
      );
      const { window, lostRevision } = await backups.caughtUp(shipper);
      expect(lostRevision).toBeUndefined();
      const remaining = await leasesIn(client);

      const last = window!.recoverableRevision;
      const revisions = [...fc.sample(fc.integer({ min: 1, max: last }), { seed, numRuns: 4 }), bulk - 1, bulk, last];
      for (const revision of revisions) {
        const copy = await backups.replayTo({ revision });
        const restored = connect(copy.endpoint);
        const keys = await keysAt(client, revision);
        expect([copy.revision, await keysAt(restored, copy.raisedTo!)]).toEqual([revision, keys]);
        const found = await ttlsIn(restored);
        const used = new Set<string>(keys.map(({ lease }) => lease).filter((lease) => lease !== "0"));
        for (const lease of used) {
          const isShort = ttls.get(lease) === SHORT_TTL;
          const allowed = [ttls.get(lease), ...(remaining.includes(lease) ? [] : [UNKNOWN_TTL])];
          expect([...allowed, ...(isShort ? ["0", undefined] : [])]).toContain(found.get(lease));
        }
        // Up to the second snapshot, the result can be a snapshot itself, which keeps the leases without keys.
        if (revision >= bulk - 1) expect([...found.keys()].filter((lease) => !used.has(lease))).toEqual([]);
        expect(await copy.member.ask((it) => it.accounts.isEnabled())).toBe(auth === "on");
        restored.close();
        await copy.end();
      }
    })(),
);
