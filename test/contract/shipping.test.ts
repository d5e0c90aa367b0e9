/** Changes that are hard to ship: many at once, those that no replay takes, and those that are seen late. */
import { once } from "node:events";
import { connect as dial, createServer, type AddressInfo } from "node:net";
import { expect, test } from "@jest/globals";
import { until } from "../../tools/lab/until.js";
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
  "a backlog that is larger than one reply may be is shipped in fragments",
  withBackups("3.6.17", async (backups, client, source) => {
    await backups.save();
    for (let n = 0; n < 12; n++) await client.put(`large/${n}`).value(Buffer.alloc(MIB));
    const shipper = backups.ship(backups.store, 50, { ...source.endpoint, replyMiB: 4 });
    expect(await backups.caughtUp(shipper)).toMatchObject({ lostRevision: undefined, trouble: undefined });
    await client.put("next").value("x");
    expect((await backups.caughtUp(shipper)).window).toMatchObject({ recoverableFromRevision: 1 });
  }),
);

const config = Buffer.from("z/config");
test.each([
  [
    "changes one key twice",
    async (client) => {
      await client.put(config).value("old");
      const fromKey = { key: Buffer.from("z/"), range_end: Buffer.of(0) };
      return client.kv.txn({ success: [{ request_delete_range: fromKey }, { request_put: { key: config } }] });
    },
    2,
  ],
  [
    "changes more than 100000 keys",
    (client) => fill(client, "z/", 101_000).then(() => client.delete().prefix("z/")),
    1,
  ],
])("a revision that %s starts a new snapshot, and later ones restore", (cause, change, keysAfter) =>
  withBackups("3.6.17", async (backups, client) => {
    await backups.save();
    const shipper = backups.ship();
    const revision = Number((await change(client)).header.revision);
    await until("all before it is shipped", () => backups.report(shipper).lostRevision && shipper.backlog.bytes === 0);
    expect(backups.report(shipper)).toMatchObject({
      lostRevision: revision,
      lostBecause: expect.stringContaining(cause),
      needsSnapshot: true,
      window: { recoverableRevision: revision - 1 },
    });
    await backups.save();
    await client.put("later").value("x");
    await backups.caughtUp(shipper);
    expect(await countAt(backups, revision + 1)).toBe(keysAfter);
  })(),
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
