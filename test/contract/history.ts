/** The agent's shipper and its replay, on real etcd processes and a folder. */
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { fetchSnapshot } from "../../src/agent/fetch.js";
import { Shipper } from "../../src/agent/history/shipper.js";
import { save } from "../../src/agent/save.js";
import { Folder } from "../../src/agent/stores/folder.js";
import { Work } from "../../src/agent/work.js";
import type { Lineage } from "../../src/api/lineage.js";
import { fileStamp } from "../../src/features/backup/choice.js";
import { copyFlags } from "../../src/jobs/copy.js";
import { MemberClient } from "../../src/etcd/client.js";
import { installEtcdutl } from "../../tools/lab/install/etcd.js";
import { run } from "../../tools/lab/shell.js";
import { until } from "../../tools/lab/until.js";
import { connect } from "../etcd-client.js";
import { writeSegments, type Written } from "../segments.js";
import { withProcesses, type Process, type Processes } from "./processes.js";
import { ReplayJob } from "./replay-job.js";

export class Backups {
  store: Folder;
  lineage: Lineage = { ancestors: [] };
  /** The age keys that have been in use. Files are encrypted to the last. */
  readonly keys: { identity: string; recipient: string }[] = [];
  private readonly runs: [Shipper, Promise<void>][] = [];
  private savedAt = 0;

  constructor(
    readonly processes: Processes,
    public source: Process,
    public version: string,
    public clusterID: string,
  ) {
    this.store = new Folder(join(source.folder, "store"));
  }

  static async of(processes: Processes, source: Process, version: string) {
    return new Backups(processes, source, version, (await source.answer()).clusterID);
  }

  get descent() {
    return { clusterID: this.clusterID, lineage: this.lineage };
  }

  private get packing() {
    const key = this.keys.at(-1);
    return { ending: key ? ".age" : "", recipients: key && [key.recipient] };
  }

  ship(store = this.store, intervalMs = 50, endpoint = this.source.endpoint) {
    const { ending, recipients } = this.packing;
    const task = { key: this.clusterID, ...this.descent, ending: `.gz${ending}`, recipients, intervalMs };
    const shipper = new Shipper(task, new MemberClient({ replyMiB: 64, ...endpoint }), store);
    this.runs.push([shipper, shipper.run()]);
    return shipper;
  }

  async stopShipping() {
    for (const [shipper, run] of this.runs.splice(0)) await (shipper.stop(), run);
  }

  report = (shipper: Shipper, query = {}) =>
    shipper.report({
      lastBackup: String(this.savedAt),
      failedRestores: "",
      closedGap: 0,
      version: this.version,
      ...query,
    });

  /** Waits until that shipper's window has the source's revision. */
  async caughtUp(shipper: Shipper) {
    const { revision } = await this.source.answer();
    await until(`revision ${revision} is shipped`, () => this.report(shipper).window!.recoverableRevision >= revision, {
      everyMs: 20,
    });
    return this.report(shipper);
  }

  /** A process that is not started yet, and its work folder. */
  async scratch() {
    const process = await this.processes.add();
    const work = new Work(join(process.folder, "work"), process.endpoint.ports);
    mkdirSync(work.folder);
    return { process, work };
  }

  async save(work?: Work, more = {}) {
    // Snapshots are named for their second.
    const second = () => Math.floor(Date.now() / 1000) * 1000;
    const time = await until("a second has begun", () => second() > this.savedAt && second(), { everyMs: 20 });
    const { ending, recipients } = this.packing;
    const task: any = {
      key: `${this.clusterID}/${fileStamp(time)}.db${ending}`,
      ...this.descent,
      time: new Date(time).toISOString(),
      recipients,
      isContinuous: true,
      isRestored: work && true,
      ...more,
    };
    await this.source.ask((client) => save(task, client, this.store, work as Work));
    this.savedAt = time;
    return task;
  }

  /** Restores the work folder's snapshot, and starts an etcd on it with the flags of a Job's. */
  async startCopy({ process, work }: { process: Process; work: Work }) {
    const dataDir = join(work.folder, "data");
    await run([await installEtcdutl(this.version), "snapshot", "restore", work.snapshot, `--data-dir=${dataDir}`]);
    await process.startWith(this.version, copyFlags({ dataDir, work: work.folder, ports: process.endpoint.ports }));
  }

  /** Adds segments that follow the source's revision, as if the source had made these changes. Returns the last one. */
  async append(revisions: Iterable<Written>) {
    const { clusterID, store } = this;
    const write = (key: string, content: Buffer) => store.write(key, [content]);
    const after = (await this.source.answer()).revision;
    return writeSegments({ folder: clusterID, clusterID, after, write, ...this.packing }, revisions);
  }

  /** The first step of a restore, which refuses a moment that the files do not lead to. */
  fetch(work: Work, pointInTime: object, more = {}, identities = this.keys) {
    const task: any = { destination: {}, key: "", version: this.version, pointInTime, own: this.descent, ...more };
    return fetchSnapshot(task, this.store, work, { identity: identities.map(({ identity }) => identity).join("\n") });
  }

  /** Fetches the files of that moment, and starts the copy, as the first containers of a restore do. */
  async beginRestore(pointInTime: object, more = {}, identities = this.keys) {
    const { process, work } = await this.scratch();
    await this.fetch(work, pointInTime, more, identities);
    const identity = identities.map((key) => key.identity).join("\n");
    const job = new ReplayJob(this.version, work, { copy: process, member: await this.processes.add() }, identity);
    await job.startCopy();
    return job;
  }

  /** Restores that moment, and starts a member on it. */
  async replayTo(pointInTime: object, more = {}, identities = this.keys) {
    return (await this.beginRestore(pointInTime, more, identities)).finish();
  }
}

export const withBackups = (version: string, body: (backups: Backups, client, source) => Promise<void>) =>
  withProcesses(async (processes) => {
    const [source] = await processes.found(version, 1);
    const [backups, client] = [await Backups.of(processes, source, version), connect(source.endpoint)];
    await body(backups, client, source).finally(() => backups.stopShipping().finally(() => client.close()));
  });
