/** What status calls recoverable restores, with the source's keys at that moment, and nothing else does. */
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { generateIdentity, identityToRecipient } from "age-encryption";
import fc from "fast-check";
import type { Shipper } from "../../src/agent/history/shipper.js";
import { Folder } from "../../src/agent/stores/folder.js";
import { list } from "../../src/agent/stores/store.js";
import { lineageAfter } from "../../src/api/lineage.js";
import type { Recoverable, RecoverableWindow } from "../../src/api/shipping.js";
import { minorVersion } from "../../src/api/version.js";
import { readVersions } from "../../src/etcd/http.js";
import { installEtcdutl } from "../../tools/lab/install/etcd.js";
import { run } from "../../tools/lab/shell.js";
import { until } from "../../tools/lab/until.js";
import { ETCD_MINORS } from "../../tools/lab/versions.js";
import { connect } from "../etcd-client.js";
import { Backups } from "./history.js";
import { withProcesses } from "./processes.js";

/** The source as it was at an instant between two writes. */
interface Moment {
  clusterID: string;
  revision: number;
  time: number;
  keys: unknown[];
}

const bytes = (text: string) => Buffer.from(text);
const put = (key: string, value: string) => ({ request_put: { key: bytes(key), value: bytes(value) } });

async function keysIn(endpoint) {
  const client = connect(endpoint);
  const { header, kvs } = await client.kv
    .range({ key: Buffer.of(0), range_end: Buffer.of(0) })
    .finally(() => client.close());
  const keys = kvs.map(({ key, value, version, mod_revision }) => `${key}=${value} ${version} ${mod_revision}`);
  return { revision: Number(header.revision), keys };
}

function holds(window: RecoverableWindow, by: "time" | "revision", at: number) {
  if (by === "revision") return window.recoverableFromRevision! <= at && at <= window.recoverableRevision;
  const isUnobserved = window.unobserved?.some(({ from, until }) => Date.parse(from) < at && at < Date.parse(until));
  return Date.parse(window.recoverableFrom) <= at && at <= Date.parse(window.recoverableUntil) && !isUnobserved;
}

/** One member under a continuous backup. It takes the operator's part: it takes the snapshots that the shipper asks for. */
class Run {
  readonly moments: Moment[] = [];
  /** How often each kind of check was made, so that none is passed for lack of cases. */
  readonly checked = { restored: 0, refused: 0 };
  private shipper?: Shipper;
  private listings = 0;
  private bumps = 0;

  constructor(private readonly backups: Backups) {}

  async startShipper() {
    await this.stopShipper();
    this.shipper = this.backups.ship();
  }

  async stopShipper() {
    await this.backups.stopShipping();
    this.shipper = undefined;
  }

  /** The report, once the store has been listed again and every change is shipped or known to be lost. */
  async report() {
    const query = { failedRestores: String(++this.listings) };
    const { revision } = await this.backups.source.answer();
    const shipper = this.shipper!;
    const isDone = () => (shipper as any).seen >= revision && shipper.backlog.bytes === 0;
    const look = () => {
      const report = this.backups.report(shipper, query);
      return isDone() && report.listedAfter !== undefined && report;
    };
    return until("the shipper has caught up, and listed the store", look, { everyMs: 10 });
  }

  /** A change counts from when the shipper saw it, so a moment is noted after that. */
  async note() {
    if (this.shipper) await this.report();
    const { clusterID, source } = this.backups;
    this.moments.push({ clusterID, ...(await keysIn(source.endpoint)), time: Date.now() });
    await until("the clock has moved", () => Date.now() > this.moments.at(-1)!.time + 1, { everyMs: 1 });
  }

  async write(...success: object[]) {
    const client = connect(this.backups.source.endpoint);
    await client.kv.txn({ success }).finally(() => client.close());
    await this.note();
  }

  async changeVersion(step: 1 | -1) {
    const { source, version: before } = this.backups;
    const place = ETCD_MINORS.indexOf(before);
    const version = ETCD_MINORS[place + step] ?? ETCD_MINORS[place - step]!;
    const versions = async () => Object.values(await readVersions(source.endpoint, source.peerCredentials));
    const reaches = async () => (await versions()).every((minor) => minor === minorVersion(version));
    if (minorVersion(version) < minorVersion(before)) {
      await source.ask((client) => client.downgrade(minorVersion(version)));
      await until("the cluster and its files have the older version", reaches);
    }
    await source.stop();
    await source.start(version, [source], "existing");
    await source.answer((it) => it.isLinearizable);
    await until("the cluster version has followed", reaches);
    if (minorVersion(version) < minorVersion(before))
      await until("the downgrade has ended", () => source.log.includes("the cluster has been downgraded"));
    this.backups.version = version;
  }

  /** Goes back to a revision that status offers, in a new cluster that takes the old one's place. */
  async restore(n: number) {
    const { backups } = this;
    const { window } = await this.settle();
    const offered = this.moments.filter((moment) => windowWith(window, moment, "revision"));
    const { clusterID, revision } = offered[n % offered.length]!;
    const copy = await backups.replayTo({ revision }, { clusterID });
    await copy.end();
    await this.stopShipper();
    await backups.source.kill();
    const next = await backups.processes.add();
    await run([
      ...[await installEtcdutl(backups.version), "snapshot", "restore", copy.database, `--data-dir=${next.data}`],
      ...["--skip-hash-check", `--name=${next.name}`, `--initial-cluster=${next.name}=${next.peerURL}`],
      ...[
        `--initial-advertise-peer-urls=${next.peerURL}`,
        `--bump-revision=${1e9 * 2 ** ++this.bumps}`,
        "--mark-compacted",
      ],
    ]);
    await next.start(backups.version, [next], "existing");
    backups.lineage = lineageAfter(new Date().toISOString(), { source: { clusterID }, replaced: backups.descent });
    backups.clusterID = (await next.answer((it) => it.isLinearizable)).clusterID;
    backups.source = next;
    await this.startShipper();
    await this.note();
  }

  async settle() {
    if (!this.shipper) await this.startShipper();
    if ((await this.report()).needsSnapshot) await this.backups.save(undefined, { forShipper: true });
    const report = await this.report();
    expect(report).toMatchObject({ needsSnapshot: false, window: expect.anything() });
    return report;
  }

  /** Every moment is put to the first step of a restore, and some of those that it takes are restored. */
  async check(window: Recoverable | undefined, isSettled: boolean, picks: number[]) {
    const { backups } = this;
    const { work } = await backups.scratch();
    const restorable: (() => Promise<void>)[] = [];
    for (const moment of this.moments)
      for (const by of ["revision", "time"] as const) {
        const point = by === "time" ? { time: new Date(moment.time).toISOString() } : { revision: moment.revision };
        const offered = windowWith(window, moment, by);
        // The current window needs no key but today's.
        const identities = offered === window ? backups.keys.slice(-1) : backups.keys;
        const outcome = await backups.fetch(work, point, {}, identities).then(() => "taken", String);
        if (offered) expect([point, outcome]).toEqual([point, "taken"]);
        else if (isSettled) {
          expect([point, outcome]).toEqual([point, expect.stringMatching(/do not lead to|is not known|spec.version/)]);
          this.checked.refused++;
        }
        if (offered)
          restorable.push(async () => {
            const copy = await backups.replayTo(point, {}, identities);
            const { keys } = await keysIn(copy.endpoint).finally(copy.end);
            expect([point, copy.revision, keys]).toEqual([point, moment.revision, moment.keys]);
            this.checked.restored++;
          });
      }
    for (const n of picks) await restorable.at(n % restorable.length)?.();
  }
}

const windowWith = (status: Recoverable | undefined, moment: Moment, by: "time" | "revision") =>
  status && [status, ...(status.earlier ?? [])].find((window) => holds(window, by, moment[by]));

const EVENTS: Record<string, (run: Run, backups: Backups, n: number) => Promise<unknown>> = {
  async largeTransactions(run, _, n) {
    for (let i = 0; i < 2; i++) await run.write(...Array.from({ length: 128 }, (_, j) => put(`z/${i}/${j}`, `${n}`)));
    await run.write({ request_delete_range: { key: bytes("z/0"), range_end: bytes("z/1/9") } });
  },
  async oneKeyTwice(run) {
    await run.write(put("z/config", "old"));
    await run.write({ request_delete_range: { key: bytes("z/"), range_end: Buffer.of(0) } }, put("z/config", "new"));
  },
  async outage(run, _, n) {
    await run.stopShipper();
    for (const i of [0, 1]) await run.write(put(`k/${i}`, `during ${n}`));
    await run.startShipper();
  },
  async compactedInOutage(run, { source }) {
    await run.stopShipper();
    for (const i of [0, 1, 2]) await run.write(put(`k/${i}`, "compacted"));
    await source.ask(async (client) => client.compact((await client.keyspace.header()).revision));
    await run.startShipper();
  },
  upgrade: (run) => run.changeVersion(1),
  downgrade: (run) => run.changeVersion(-1),
  restore: (run, _, n) => run.restore(n),
  async newKey(run, { keys }) {
    const identity = await generateIdentity();
    keys.push({ identity, recipient: await identityToRecipient(identity) });
    await run.startShipper();
  },
  async newDestination(run, backups, n) {
    backups.store = new Folder(join(backups.source.folder, `store-${n}`));
    await run.startShipper();
  },
  prune: (_, backups, n) => backups.save(undefined, { keep: { count: 1 + (n % 2) } }),
  async fileVanishes(_, { store }, n) {
    const files = await list(store, "");
    await store.delete(files[n % files.length]!.key);
  },
};

const KINDS = [...Object.keys(EVENTS), "prune", "fileVanishes", "outage"];
const SEEDS = process.env.QUORATE_SEEDS?.split(",").map(Number) ?? [1, 2, 3];

test.each(SEEDS)("with seed %d, exactly the moments that status calls recoverable restore", (seed) =>
  withProcesses(async (processes) => {
    const order = fc.shuffledSubarray(KINDS, { minLength: KINDS.length });
    const numbers = fc.array(fc.noBias(fc.nat(1e6)), { minLength: 60, maxLength: 60 });
    const [[kinds, draws]] = fc.sample(fc.tuple(order, numbers), { seed, numRuns: 1 }) as any;
    const version = ETCD_MINORS[seed % ETCD_MINORS.length]!;
    const [source] = await processes.found(version, 1);
    const backups = await Backups.of(processes, source, version);
    const run = new Run(backups);
    try {
      await run.settle();
      for (const [i, kind] of kinds.entries()) {
        await run.write(put(`k/${draws.pop() % 3}`, `before ${i}`));
        await EVENTS[kind]!(run, backups, draws.pop());
        await run.write(put(`k/${i % 3}`, `after ${i}`));
        await run.check((await run.report()).window, false, []);
        await run.check((await run.settle()).window, true, [-1, draws.pop()]);
      }
    } catch (error: any) {
      throw Object.assign(error, { message: `${error.message}\nThe events were: ${kinds.join(", ")}` });
    } finally {
      await backups.stopShipping();
    }
    expect(Math.min(run.checked.restored, run.checked.refused)).toBeGreaterThan(20);
  })(),
);
