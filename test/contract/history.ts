/** The agent's shipper and its replay, on real etcd processes and a folder. */
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { fetchSnapshot } from "../../src/agent/fetch.js";
import { keepLeases } from "../../src/agent/history/leases.js";
import { replay } from "../../src/agent/history/replay.js";
import { Shipper } from "../../src/agent/history/shipper.js";
import { save } from "../../src/agent/save.js";
import { Folder } from "../../src/agent/stores/folder.js";
import { Work } from "../../src/agent/work.js";
import { stampOf } from "../../src/backup/choice.js";
import { copyFlags } from "../../src/cluster/objects/copy.js";
import { MemberClient } from "../../src/etcd/client.js";
import { installEtcdutl } from "../../tools/lab/install/etcd.js";
import { run } from "../../tools/lab/shell.js";
import { until } from "../../tools/lab/until.js";
import type { Process, Processes } from "./processes.js";

export class Backups {
  readonly store: Folder;
  private readonly runs: [Shipper, Promise<void>][] = [];
  private saved = 0;

  constructor(
    private readonly processes: Processes,
    private readonly source: Process,
    private readonly version: string,
    readonly clusterID: string,
  ) {
    this.store = new Folder(join(source.folder, "store"));
  }

  static async of(processes: Processes, source: Process, version: string) {
    return new Backups(processes, source, version, (await source.answer()).clusterID);
  }

  ship(store = this.store, intervalMs = 50) {
    const task = { key: this.clusterID, clusterID: this.clusterID, ending: ".gz", intervalMs };
    const shipper = new Shipper(task, new MemberClient({ ...this.source.endpoint, replyMiB: 64 }), store);
    this.runs.push([shipper, shipper.run()]);
    return shipper;
  }

  async stopShipping() {
    for (const [shipper, run] of this.runs.splice(0)) await (shipper.stop(), run);
  }

  report = (shipper: Shipper, query = {}) =>
    shipper.report({
      lastBackup: String(this.saved),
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

  async save(work?: Work) {
    const time = 1e12 + 1000 * this.saved++;
    const { clusterID } = this;
    const task: any = {
      key: `${clusterID}/${stampOf(time)}.db`,
      clusterID,
      time: new Date(time).toISOString(),
      isContinuous: true,
      isRestored: work && true,
    };
    await this.source.ask((client) => save(task, client, this.store, work as Work));
    return task;
  }

  /** Restores the work folder's snapshot, and starts an etcd on it with the flags of a Job's. */
  async startCopy({ process, work }: { process: Process; work: Work }) {
    const dataDir = join(work.folder, "data");
    await run([await installEtcdutl(this.version), "snapshot", "restore", work.snapshot, `--data-dir=${dataDir}`]);
    const { client, peer } = process.endpoint.ports;
    const [clientURL, peerURL] = [client, peer].map((port) => `http://127.0.0.1:${port}`);
    const urls = { "listen-client-urls": clientURL, "advertise-client-urls": clientURL, "listen-peer-urls": peerURL };
    await process.startWith(this.version, { ...copyFlags({ dataDir, work: work.folder }), ...urls });
  }

  /** Gives the work folder, whose etcd has been brought to that moment, and a way to end that etcd. */
  async replayTo(pointInTime: object) {
    const scratch = await this.scratch();
    const { process, work } = scratch;
    const task: any = { destination: {}, key: "", version: this.version, pointInTime, isChecked: true };
    await fetchSnapshot(task, this.store, work, {});
    const stop = new AbortController();
    const keeping = work
      .copy()
      .then((client) => keepLeases(client.keyspace, stop.signal).finally(() => client.close()));
    await this.startCopy(scratch);
    const end = () => (stop.abort(), keeping.then(() => process.kill()));
    const revision = await replay(this.store, work, {}).catch((error) => end().then(() => Promise.reject(error)));
    return { revision, end, endpoint: { ...process.endpoint, credentials: undefined } };
  }
}
