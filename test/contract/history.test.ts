import { readFile, writeFile } from "node:fs/promises";
import { createHash } from "node:crypto";
import { expect, test } from "@jest/globals";
import { segmentsAmong } from "../../src/agent/history/segment-name.js";
import { verify } from "../../src/agent/save.js";
import { list } from "../../src/agent/stores/store.js";
import { until } from "../../tools/lab/until.js";
import { ETCD_MINORS } from "../../tools/lab/versions.js";
import { withBackups } from "./history.js";

const MIB = 2 ** 20;
const sha256 = (content: Buffer) => createHash("sha256").update(content).digest();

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
