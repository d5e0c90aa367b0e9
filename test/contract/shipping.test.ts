/** Changes that are hard to ship: many at once, those that change a key twice, and those that are seen late. */
import { once } from "node:events";
import { connect as dial, createServer, type AddressInfo } from "node:net";
import { expect, test } from "@jest/globals";
import { generateIdentity, identityToRecipient } from "age-encryption";
import { readHistories } from "../../src/agent/history/histories.js";
import { decodeSegment, readSegment } from "../../src/agent/history/segment.js";
import { segmentKey } from "../../src/agent/history/segment-name.js";
import { watchAll } from "../../src/etcd/watch.js";
import { WatchConnection } from "../../src/etcd/watch-connection.js";
import { until } from "../../tools/lab/until.js";
import { ETCD_MINORS } from "../../tools/lab/versions.js";
import { connect } from "../etcd-client.js";
import { withBackups } from "./history.js";

const MIB = 2 ** 20;

/** Puts that many small keys, 100 to a revision. */
async function fill(client, prefix: string, keys: number) {
  const puts = (n: number) =>
    Array.from({ length: 100 }, (_, i) => ({ request_put: { key: Buffer.from(`${prefix}${n}/${i}`) } }));
  for (let n = 0; n < keys / 100; n += 10)
    await Promise.all(Array.from({ length: 10 }, (_, i) => client.kv.txn({ success: puts(n + i) })));
}

const segmentsIn = async ({ store }) => (await readHistories(store, ""))[0]!.segments;

/** The changes of the newest segment's last revision, with + for a put and - for a deletion. */
async function lastShipped(backups) {
  const segment = (await segmentsIn(backups)).at(-1)!;
  const content = await readSegment(backups.store, segment, {});
  const { changes } = [...decodeSegment(content, segment, backups.clusterID)].at(-1)!;
  return Array.from(changes, ({ key, value }) => `${value ? "+" : "-"}${key}`);
}

/** The backups' store, with some of its methods replaced. */
const storeWith = ({ store }, methods: object) => Object.assign(Object.create(store), methods);

async function countAt(backups, revision: number) {
  const copy = await backups.replayTo({ revision });
  const restored = connect(copy.endpoint);
  return Number(
    await restored
      .getAll()
      .count()
      .finally(() => (restored.close(), copy.end())),
  );
}

test(
  "a backlog of 100,000 small puts and the deletion of all of them are shipped, and replay",
  withBackups("3.6.17", async (backups, client) => {
    await backups.save();
    await fill(client, "small/", 100_000);
    const shipper = backups.ship();
    await backups.caughtUp(shipper);
    const revision = Number((await client.delete().prefix("small/")).header.revision);
    expect(await backups.caughtUp(shipper)).toMatchObject({ lostRevision: undefined, needsSnapshot: false });
    expect([await countAt(backups, revision - 1), await countAt(backups, revision)]).toEqual([100_000, 0]);
  }),
);

test(
  "a backlog whose reply is larger than the limit of a message is shipped",
  withBackups("3.6.17", async (backups, client, source) => {
    await backups.save();
    for (let n = 0; n < 12; n++) await client.put(`large/${n}`).value(Buffer.alloc(MIB));
    const shipper = backups.ship(backups.store, 50, { ...source.endpoint, replyMiB: 4 });
    expect(await backups.caughtUp(shipper)).toMatchObject({ lostRevision: undefined, trouble: undefined });
    await client.put("next").value("x");
    expect((await backups.caughtUp(shipper)).window).toMatchObject({ recoverableFromRevision: 1 });
  }),
);

test.each(ETCD_MINORS)("on %s, a revision that changes one key twice is shipped in etcd's order", (version) =>
  withBackups(version, async (backups, client) => {
    await backups.save();
    const shipper = backups.ship();
    await client.put("z/config").value("old");
    const fromKey = { key: Buffer.from("z/"), range_end: Buffer.of(0) };
    await client.kv.txn({
      success: [{ request_delete_range: fromKey }, { request_put: { key: Buffer.from("z/config") } }],
    });
    expect(await backups.caughtUp(shipper)).toMatchObject({ lostRevision: undefined, needsSnapshot: false });
    expect(await lastShipped(backups)).toEqual(["-z/config", "+z/config"]);
  })(),
);

test(
  "a deletion of 600,000 keys is shipped, although its reply is larger than the limit of a message",
  withBackups("3.6.17", async (backups, client, source) => {
    await fill(client, "z/", 600_000);
    await backups.save();
    const shipper = backups.ship(backups.store, 50, { ...source.endpoint, replyMiB: 4 });
    const { revision } = await source.answer();
    // On a busy machine the request times out, and is applied all the same.
    await client
      .delete()
      .prefix("z/")
      .catch((error) => expect(error.message).toContain("timed out"));
    await source.answer((it) => it.revision > revision);
    expect(await backups.caughtUp(shipper)).toMatchObject({ lostRevision: undefined, needsSnapshot: false });
    expect(new Set(await lastShipped(backups)).size).toBe(600_000);
  }),
);

test(
  "a revision that etcd sends in fragments is complete only after the last",
  withBackups("3.6.17", async (_, client, source) => {
    for (const name of "abcde") await client.put(name.repeat(MIB)).value("");
    const from = Number((await client.delete().all()).header.revision);
    const connection = new WatchConnection(source.endpoint);
    let keys = "";
    const options = { signal: new AbortController().signal, inFragments: true };
    for await (const { revisions, isComplete } of watchAll(connection, from, options)) {
      for (const { key } of revisions.flatMap(({ changes }) => changes)) keys += key.toString("latin1", 0, 1);
      if (keys && isComplete) break;
    }
    connection.close();
    expect(keys).toBe("abcde");
  }),
);

test(
  "segments that are written at once appear in order, and none after one that failed",
  withBackups("3.6.17", async (backups, client) => {
    await backups.save();
    const writes = { running: 0, hasFailed: false, committed: [] as string[] };
    const shipper = backups.ship(
      storeWith(backups, {
        async write(key, content) {
          const isSecond = ++writes.running === 2;
          try {
            if (writes.committed.length === 0) await until("the backlog is full", () => shipper.backlog.isFull);
            if (isSecond && !writes.hasFailed && (writes.hasFailed = true)) throw new Error("no route");
            await backups.store.write(key, content);
            writes.committed.push(key);
          } finally {
            writes.running--;
          }
        },
      }),
    );
    for (let n = 0; n < 20; n++) await client.put("k").value(Buffer.alloc(MIB, n));
    expect(await backups.caughtUp(shipper)).toMatchObject({ window: { recoverableFromRevision: 1 } });
    expect(writes.hasFailed).toBe(true);
    expect(writes.committed).toEqual((await segmentsIn(backups)).map(({ key }) => key));
  }),
);

test(
  "changes are shipped while the store is being listed, and the listing does not lose them",
  withBackups("3.6.17", async (backups, client) => {
    await backups.save();
    const listing = { isWaiting: false, gate: undefined as Promise<unknown> | undefined };
    async function* pages(folder: string) {
      const all: any[] = [];
      for await (const page of backups.store.pages(folder)) all.push(page);
      listing.isWaiting = listing.gate !== undefined;
      await listing.gate;
      yield* all;
    }
    const shipper = backups.ship(storeWith(backups, { pages }));
    await backups.caughtUp(shipper);
    listing.gate = until(
      "a segment is written",
      async () => (await segmentsIn(backups)).length > 0 && shipper.backlog.bytes === 0,
    );
    const report = () => backups.report(shipper, { failedRestores: "one" });
    await until("the store is being listed", () => report() && listing.isWaiting);
    await client.put("k").value("x");
    expect(await until("it has been listed", () => report().window)).toMatchObject({ recoverableRevision: 2 });
  }),
);

test(
  "a new shipper without the identity knows that the replay is too long, until there is a snapshot",
  withBackups("3.6.17", async (backups, client) => {
    const identity = await generateIdentity();
    backups.keys.push({ identity, recipient: await identityToRecipient(identity) });
    await backups.save(undefined, { forShipper: true });
    const lease = (await client.leaseClient.leaseGrant({ TTL: 600 })).ID;
    await client.kv.txn({ success: ["a", "b"].map((key) => ({ request_put: { key: Buffer.from(key), lease } })) });
    expect((await backups.caughtUp(backups.ship())).slowReplayFrom).toBeUndefined();
    await backups.stopShipping();
    const [segment] = await segmentsIn(backups);
    const lines = String(await readSegment(backups.store, segment!, { identity })).split("\n");
    expect(segment).toMatchObject({ keys: 2, leases: 1, bytes: lines[1]!.length + 1 });

    // Writing that many keys would take minutes.
    const larger = segmentKey(backups.clusterID, { ...segment!, keys: 1e8 }, ".gz.age");
    await backups.store.write(larger, (await backups.store.read(segment!.key))!);
    await backups.store.delete(segment!.key);
    const shipper = backups.ship();
    expect(await backups.caughtUp(shipper)).toMatchObject({ needsSnapshot: false, slowReplayFrom: 1 });
    await backups.save(undefined, { forReplay: true });
    expect(await backups.caughtUp(shipper)).toMatchObject({ slowReplayFrom: undefined });
  }),
);

test(
  "a time inside an outage of the shipper is refused with both of its ends, and its revisions restore",
  withBackups("3.6.17", async (backups, client) => {
    await backups.save();
    await client.put("before").value("x");
    await backups.caughtUp(backups.ship());
    await backups.stopShipping();
    await client.put("unseen").value("x");
    const time = new Date().toISOString();
    await client.put("later").value("x");
    const { window } = await backups.caughtUp(backups.ship());
    const { from, until: end } = window!.unobserved!.at(-1)!;
    await expect(backups.replayTo({ time })).rejects.toThrow(
      new RegExp(`between revision \\d, of ${from}, and revision 4, of ${end}`),
    );
    expect(await countAt(backups, 3)).toBe(2);
  }),
);

test(
  "a connection that does not come up is given up, and a new one is made",
  withBackups("3.6.17", async (backups, client, source) => {
    let connections = 0;
    // The first connection leads nowhere, as one to the address of a deleted Service does.
    const door = createServer((socket) => {
      socket.on("error", () => undefined);
      if (connections++ === 0) return;
      const onward = dial(source.endpoint.ports.client, "127.0.0.1").on("error", () => socket.destroy());
      socket.pipe(onward).pipe(socket);
    });
    await once(door.listen(0, "127.0.0.1").unref(), "listening");
    const ports = { ...source.endpoint.ports, client: (door.address() as AddressInfo).port };
    const shipper = backups.ship(backups.store, 50, { ...source.endpoint, ports });
    await until("it has found that there is nothing to ship", () => backups.report(shipper).hasProgressed);
    await backups.save();
    await client.put("k").value("x");
    expect(await backups.caughtUp(shipper)).toMatchObject({ trouble: undefined });
    door.close();
  }),
);
