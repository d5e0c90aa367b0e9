/** The containers of the Job that restores a point in time, as processes on loopback, with the Job's flags. */
import { join } from "node:path";
import { checkReplay } from "../../src/agent/check.js";
import { replay } from "../../src/agent/history/replay.js";
import type { Work } from "../../src/agent/work.js";
import { databasePath } from "../../src/api/agent-task.js";
import { followerFlags, followerRestoreFlags } from "../../src/jobs/copy.js";
import { installEtcdutl } from "../../tools/lab/install/etcd.js";
import { run } from "../../tools/lab/shell.js";
import type { Process } from "./processes.js";

const BUMP = 1000;

export class ReplayJob {
  readonly copy: Process;
  readonly member: Process;
  readonly copyDir: string;

  constructor(
    private readonly version: string,
    readonly work: Work,
    processes: { copy: Process; member: Process },
    private readonly identity: string,
  ) {
    this.copy = processes.copy;
    this.member = processes.member;
    this.copyDir = join(work.folder, "data");
  }

  async startCopy() {
    const { version, work, copy, copyDir: dataDir } = this;
    const { ports } = copy.endpoint;
    await this.etcdutl(work.snapshot, dataDir, followerRestoreFlags(ports));
    await copy.startWith(version, followerFlags(version, { dataDir, work: work.folder, ports }));
  }

  replay(settings = {}) {
    const task = { kind: "Replay", copyDir: this.copyDir, quota: null, ...settings } as const;
    return replay(task, this.work, { identity: this.identity });
  }

  restore(file = databasePath(this.copyDir)) {
    const { name, peerURL, data } = this.member;
    const identity = [
      `--name=${name}`,
      `--initial-cluster=${name}=${peerURL}`,
      `--initial-advertise-peer-urls=${peerURL}`,
    ];
    return this.etcdutl(file, data, [...identity, `--bump-revision=${BUMP}`, "--mark-compacted", "--skip-hash-check"]);
  }

  check() {
    return checkReplay(
      { kind: "CheckReplay", bump: BUMP, copyDir: this.copyDir, dataDir: this.member.data },
      this.work,
    );
  }

  /** Runs the containers after the copy, and then starts the member. */
  async finish(settings = {}) {
    const { member } = this;
    const checked = await this.replay(settings)
      .then(() => this.restore())
      .then(() => this.check())
      .finally(() => this.copy.kill());
    await member.start(this.version, [member], "existing");
    await member.answer((it) => it.isLinearizable);
    return {
      ...checked,
      member,
      endpoint: member.endpoint,
      database: databasePath(member.data),
      end: () => member.kill(),
    };
  }

  private async etcdutl(file: string, dataDir: string, flags: string[]) {
    await run([await installEtcdutl(this.version), "snapshot", "restore", file, `--data-dir=${dataDir}`, ...flags]);
  }
}
