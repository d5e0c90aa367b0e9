/** Histories that are hard to replay, and files that must not be served. */
import { readdirSync, rmSync, statSync, truncateSync } from "node:fs";
import { copyFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { isPermanent } from "../../src/agent/errors.js";
import { segmentsAmong } from "../../src/agent/history/segment-name.js";
import { list } from "../../src/agent/stores/store.js";
import { databasePath } from "../../src/api/agent-task.js";
import { until } from "../../tools/lab/until.js";
import { ETCD_MINORS } from "../../tools/lab/versions.js";
import { connect } from "../etcd-client.js";
import type { Written } from "../segments.js";
import { Backups, withBackups } from "./history.js";
import { withProcesses } from "./processes.js";

const MIB = 2 ** 20;

const put = (key: string, value: string | Buffer = "x", lease?: string) => ({
  key: Buffer.from(key),
  value: Buffer.from(value),
  lease,
});
const deletion = (key: string) => ({ key: Buffer.from(key) });
const change = (...changes): Written => ({ changes });

function* times<T>(count: number, make: (n: number) => T) {
  for (let n = 0; n < count; n++) yield make(n);
}

const enableAuth = (source) => source.ask((it) => it.accounts.apply([{ name: "root", permissions: [] }]));

/** Asks the restored member, and stops it. */
async function ask<T>(restored: { endpoint; end }, question: (client) => Promise<T>) {
  const client = connect(restored.endpoint);
  return question(client).finally(() => (client.close(), restored.end()));
}

const versionsIn = async (client) =>
  (await client.getAll().exec()).kvs.map((kv) => `${kv.key} ${kv.create_revision} ${kv.mod_revision} ${kv.version}`);

test.each(ETCD_MINORS)("on %s with authentication on, a deletion of 600,000 keys replays", (version) =>
  withBackups(version, async (backups, _, source) => {
    await enableAuth(source);
    await backups.save();
    const name = (n: number) => `many/${String(n).padStart(6, "0")}`;
    const last = await backups.append([
      ...times(600, (n) => change(...times(1000, (i) => put(name(1000 * n + i), "")))),
      { changes: [...times(600_000, (n) => deletion(name(n)))] },
      change(put("later")),
    ]);
    const restored = await backups.replayTo({ latest: true });
    expect([restored.revision, await ask(restored, versionsIn)]).toEqual([last, [`later ${last} ${last} 1`]]);
  })(),
);

test(
  "a large deletion spares the keys between the deleted ones, and includes a key that its own revision has put",
  withBackups("3.6.17", async (backups) => {
    await backups.save();
    const names = (prefix: string, count: number) => [...times(count, (n) => `${prefix}/${100_000 + n}`)];
    const [leased, ranged, plain] = [names("leased", 25_000), names("ranged", 9999), names("plain", 10_000)];
    await backups.append([
      change(
        ...[...leased, ...ranged, ...plain, "leased/115000-kept", "ranged/100500-kept", "plain0"].map((key) =>
          put(key),
        ),
      ),
      change(...leased.map(deletion)),
      // The range has as many keys before this revision as the revision deletes in it, but not the same ones.
      change(
        ...plain.slice(1).map((key) => put(key)),
        put("ranged/105000-new"),
        ...[...ranged, "ranged/105000-new"].sort().map(deletion),
      ),
      change(...plain.map(deletion)),
    ]);
    const restored = await backups.replayTo({ latest: true });
    expect([restored.revision, await ask(restored, (client) => client.getAll().keys())]).toEqual([
      5,
      ["leased/115000-kept", "plain0", "ranged/100500-kept"],
    ]);
  }),
);

test.each(["3.5.6", ...ETCD_MINORS])(
  "on %s, a key that one revision deletes and puts survives the compaction",
  (version) =>
    withBackups(version, async (backups, client) => {
      await client.put("config").value("old");
      await backups.save();
      await backups.append([
        change(put("a"), put("a"), put("b"), deletion("b")),
        change(deletion("config"), put("config", "new")),
        change(deletion("a")),
      ]);
      const restored = await backups.replayTo({ latest: true });
      expect([restored.revision, await ask(restored, versionsIn)]).toEqual([5, ["config 4 4 1"]]);
    })(),
);

test.each(ETCD_MINORS)("on %s, a replay ends with the leases that have keys, under their IDs and TTLs", (version) =>
  withBackups(version, async (backups, client) => {
    const [kept, revoked, moved, unknown, short] = ["9223372036854775807", "2", "3", "-4", "5"] as const;
    for (const ID of [kept, revoked, moved]) {
      await client.leaseClient.leaseGrant({ ID, TTL: 700 });
      await client.kv.put(put(`key/${ID}`, "x", ID));
    }
    await backups.save();
    const last = await backups.append([
      { changes: [put("short", "x", short)], leases: { [short]: 1 } },
      change(deletion(`key/${revoked}`)),
      // These are more than one part of a replay has.
      ...times(2500, (n) => ({
        changes: [put("lock", Buffer.alloc(15_000), `${100 + n}`)],
        leases: { [100 + n]: 800 },
      })),
      change(deletion("short")),
      { changes: [put(`key/${moved}`, "x", unknown)], leases: { [unknown]: null } },
    ]);
    const restored = await backups.replayTo({ latest: true });
    const leases = await ask(restored, async ({ leaseClient }) => {
      const read = ({ ID }) => leaseClient.leaseTimeToLive({ ID, keys: true });
      return Promise.all((await leaseClient.leaseLeases()).leases.map(read));
    });
    expect([restored.revision, leases.map(({ ID, grantedTTL, keys }) => `${ID} ${grantedTTL} ${keys}`).sort()]).toEqual(
      [last, [`${unknown} 60 key/${moved}`, "2599 800 lock", `${kept} 700 key/${kept}`]],
    );
  })(),
);

test(
  "no lease expires in the copy",
  withBackups("3.6.17", async (backups, client) => {
    const lease = client.lease(2);
    await lease.put("held").value("x");
    await backups.save();
    await backups.append([change(put("k"))]);
    const job = await backups.beginRestore({ latest: true });
    expect(await job.replay()).toBe(3);
    // The source shows how long a lease lasts without its client.
    lease.release();
    await client.lease(4, { autoKeepAlive: false }).put("longer").value("x");
    await until("the source's leases have ended", async () => (await client.getAll().count()) === 0);
    await job.restore();
    expect(await job.check()).toEqual({ revision: 3, raisedTo: 1003 });
  }),
);

test(
  "a full database with its alarm, and ten times its quota in changes, replay in bounded space and fit the quota",
  withProcesses(async (processes) => {
    const quota = 24 * MIB;
    const [source] = await processes.found("3.5.37", 1, { "quota-backend-bytes": quota });
    const [backups, client] = [await Backups.of(processes, source, "3.5.37"), connect(source.endpoint)];
    const large = (n: number) => put(`large/${n % 12}`, Buffer.alloc(MIB, n));
    const fill = async () => {
      for (let n = 0; ; n++) await client.kv.put(large(n));
    };
    await expect(fill().finally(() => client.close())).rejects.toThrow("database space exceeded");
    await source.answer((it) => it.alarms.length > 0);
    await backups.save();
    // The last value is larger than any that etcd takes by default, and than a file of its log.
    const last = await backups.append([
      ...times(240, (n) => change(large(n))),
      change(put("huge", Buffer.alloc(70 * MIB))),
    ]);

    const job = await backups.beginRestore({ revision: last - 1 });
    const most = { database: 0, logFiles: 0 };
    const watching = setInterval(() => {
      const size = statSync(databasePath(job.copyDir), { throwIfNoEntry: false })?.size;
      if (!size) return;
      most.database = Math.max(most.database, size);
      most.logFiles = Math.max(most.logFiles, readdirSync(join(job.copyDir, "member/wal")).length);
    }, 20);
    await job.replay({ quota, needs: { quota, canLogIn: true } }).finally(() => clearInterval(watching));
    await job.restore();
    expect(await job.check()).toMatchObject({ revision: last - 1 });
    await job.member.start("3.5.37", [job.member], "existing", { "quota-backend-bytes": quota });
    const { alarms, dbSize } = await job.member.answer((it) => it.isLinearizable);
    expect([alarms, dbSize < quota, most.database < 120 * MIB, most.logFiles <= 3]).toEqual([[], true, true, true]);

    const tooLarge = await backups.beginRestore({ latest: true });
    await expect(tooLarge.finish({ quota, needs: { quota, canLogIn: true } })).rejects.toThrow(
      /its database has 8\d MiB and the quota is 24 MiB/,
    );
  }),
);

test(
  "a history of 3.5 with authentication replays on 3.6, unless quorate could not log in",
  withBackups("3.5.37", async (backups, _, source) => {
    await enableAuth(source);
    await backups.save();
    await backups.append([change(put("k")), change(put("k"))]);
    backups.version = "3.6.17";
    expect(await ask(await backups.replayTo({ latest: true }), versionsIn)).toEqual(["k 2 3 2"]);
    const job = await backups.beginRestore({ latest: true });
    await expect(job.finish({ needs: { quota: null, canLogIn: false } })).rejects.toThrow("it has authentication on");
  }),
);

const failure = (attempt: Promise<unknown>) =>
  attempt.then(
    () => "it succeeded",
    (error) => `${isPermanent(error) ? "permanent" : "transient"}: ${error.message}`,
  );

test(
  "a replay fails if a revision has no effect, and its check fails for another database than the replayed one",
  withBackups("3.6.17", async (backups) => {
    await backups.save();
    await backups.append([change(put("a")), change(put("b")), change(deletion("never-written")), change(put("c"))]);
    expect(await failure(backups.replayTo({ latest: true }))).toMatch(
      /^permanent: the changes after revision 1 led to revision 4 and not to 5/,
    );

    const [earlier, job] = [await backups.beginRestore({ revision: 2 }), await backups.beginRestore({ revision: 3 })];
    expect([await earlier.replay(), await job.replay()]).toEqual([2, 3]);
    await job.restore(databasePath(earlier.copyDir));
    expect(await failure(job.check())).toBe("transient: the restored database ends at revision 2, and not at 3");
    expect(readdirSync(job.work.folder)).toEqual([]);
  }),
);

test(
  "a replay names a segment that is gone or damaged, and refuses a snapshot of another revision",
  withBackups("3.6.17", async (backups, client) => {
    await backups.save();
    await backups.append(times(12, (n) => change(put("k", Buffer.alloc(MIB, n)))));
    const [first, second] = segmentsAmong(await list(backups.store, ""));
    const nearest = `The nearest moment that works is revision ${first!.last},`;
    for (const [spoil, cause] of [
      [rmSync, "it is gone"],
      [(path: string) => truncateSync(path, MIB), "it is damaged: its checksum does not match its content"],
    ] as const) {
      const job = await backups.beginRestore({ latest: true });
      spoil(join(job.work.segments, second!.key));
      expect(await failure(job.finish())).toContain(`permanent: ${second!.key}: ${cause}. ${nearest}`);
    }

    const job = await backups.beginRestore({ revision: 2 });
    await client.put("other").value("x");
    await backups.save();
    const other = await backups.beginRestore({ revision: 2 });
    await copyFile(join(job.work.folder, "notes.json"), join(other.work.folder, "notes.json"));
    expect(await failure(other.finish())).toMatch(/^permanent: .* has revision 2, which its description rules out/);
  }),
);

test(
  "a replay fails when its etcd dies, and another attempt succeeds",
  withBackups("3.6.17", async (backups) => {
    await backups.save();
    const last = await backups.append(times(20_000, (n) => change(put(`k/${n % 10}`))));
    const job = await backups.beginRestore({ latest: true });
    // This kills etcd in the middle, whatever the machine's speed.
    const { leadCopy } = job.work;
    job.work.leadCopy = async () => {
      const led = await leadCopy.call(job.work);
      const append = led.raft.append.bind(led.raft);
      led.raft.append = (entries) =>
        append(entries).then(async (index) => (index > 5000 && (await job.copy.kill()), index));
      return led;
    };
    expect(await failure(job.finish())).toMatch(/^transient: /);
    expect((await backups.replayTo({ latest: true })).revision).toBe(last);
  }),
);
