import type { Logger } from "pino";
import { BackupRun } from "../backup/backup-run.js";
import { schedule } from "../backup/scheduler.js";
import type { Surroundings as BackupWorld } from "../backup/surroundings.js";
import { FINALIZER } from "../api/names.js";
import { hasCode } from "../kube/errors.js";
import type { KubeObject } from "../kube/kinds.js";
import { isFinished } from "../model/schedule.js";
import { backupOf, oldestFirst } from "../observe/backup.js";
import { readCluster } from "../observe/cluster.js";
import type { Surroundings } from "./reconciler.js";
import { Reporter } from "./reporter.js";

/** Jobs are not watched, so one that runs is polled. No timer runs for long, since a machine can sleep. */
const POLL_MS = { busy: 1000, longest: 60_000 };

/** The loop of a cluster's backups. It is apart from the cluster's own, because a backup outlives its cluster. */
export class Backups {
  /** Since when it has been a backup's turn, by the key of its cluster. A restart only makes one wait longer. */
  private readonly turns = new Map<string, { uid: string; since: number }>();

  constructor(private readonly world: Surroundings) {}

  /** One pass. It gives the milliseconds until the next, if one is needed. */
  async pass(key: string, log: Logger): Promise<number | undefined> {
    const { api, jobs, store } = this.world;
    const [objects, backups, now] = [store.cached(key), oldestFirst(store.backups(key)), Date.now()];
    const announce: BackupWorld["announce"] = async (notice) =>
      objects && new Reporter(api, log).events(objects.cluster, [notice]);
    const world = {
      api,
      jobs,
      now,
      backups,
      announce,
      cluster: objects && readCluster(objects.cluster),
      pods: objects?.Pod ?? [],
    };
    try {
      const isBusy = await this.advance(key, world);
      const next = await schedule(world);
      return isBusy ? POLL_MS.busy : next && Math.min(Math.max(next - Date.now(), 0), POLL_MS.longest);
    } catch (error) {
      // The cache was behind.
      if (hasCode(error, 404, 409)) return POLL_MS.busy;
      throw error;
    }
  }

  /** Says whether any backup needs another look. */
  private async advance(key: string, world: BackupWorld): Promise<boolean> {
    const isRunning = (object: KubeObject): boolean => backupOf(object).status?.phase === "Running";
    const isLeaving = ({ metadata }: KubeObject): boolean => metadata.deletionTimestamp !== undefined;
    for (const object of world.backups) if (await new BackupRun(world, object).keepFinalizer()) return true;
    const written = await Promise.all(world.backups.map((object) => new BackupRun(world, object).keepFromPruning()));
    if (written.includes(true)) return true;
    const leaving = world.backups.filter(
      (each) => isLeaving(each) && !isRunning(each) && each.metadata.finalizers.includes(FINALIZER),
    );
    for (const object of leaving) await new BackupRun(world, object).finalize();

    const open = world.backups.filter((each) => isRunning(each) || !(isLeaving(each) || isFinished(backupOf(each))));
    const current = open.find(isRunning) ?? open[0];
    if (!current) {
      this.turns.delete(key);
      return leaving.length > 0;
    }
    const { uid, name } = current.metadata;
    const last = this.turns.get(key);
    const turn = last?.uid === uid ? last : { uid, since: world.now };
    this.turns.set(key, turn);
    const run = new BackupRun(world, current);
    await (isRunning(current) ? run.follow() : run.begin(turn.since));
    for (const other of open)
      if (other !== current && !isRunning(other)) await new BackupRun(world, other).waitFor(name);
    return true;
  }
}
