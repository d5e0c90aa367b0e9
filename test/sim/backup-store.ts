/** The destination of the backups, with what the agent and the shipper do there. */
import { keptBy, planPruning, type Candidate } from "../../src/agent/retention.js";
import { stampFromKey, type Description } from "../../src/api/backup-task.js";
import type { BackupStatus } from "../../src/api/backup.js";
import { ANNOTATIONS } from "../../src/api/names.js";
import type { Shipping } from "../../src/api/shipping.js";
import type { BackupTask } from "../../src/features/backup/job.js";
import type { Change } from "./kubernetes/objects.js";
import type { World } from "./world.js";

/** A snapshot that begins after a gap closes it. The shipper forgets it when it is told of that snapshot. */
interface Gap {
  at: number;
  lostRevision?: number;
  isClosed?: boolean;
  isForgotten?: boolean;
}

/** While the cluster is busy, its writes add a minute to the replay in this time. */
const BUSY_MS = 10_000;

export class BackupStore {
  /** The verified files, the oldest first. */
  readonly files = new Map<string, Description>();
  gap: Gap = { at: 0 };
  busyUntil = 0;
  /** The `madeFor` of each backup that was created, and of each that has succeeded. */
  readonly begun = new Set<string | undefined>();
  readonly succeeded = new Set<string | undefined>();
  /** The backups that were deleted with `--cascade=orphan`, by UID. That may have come too late to keep the file. */
  readonly orphaned = new Map<string, { keepsFile: boolean }>();

  constructor(private readonly world: World) {
    world.objects.listeners.add((change) => this.note(change));
  }

  private note({ resource, after }: Change): void {
    if (resource !== "etcdbackups" || !after) return;
    const madeFor = after.metadata.annotations[ANNOTATIONS.madeFor];
    this.begun.add(madeFor);
    if ((after.status as BackupStatus | undefined)?.phase === "Succeeded") this.succeeded.add(madeFor);
  }

  /** Returns the Job's result. */
  carryOut(task: BackupTask): unknown {
    if (task.kind === "Delete") this.files.delete(task.key);
    if (task.kind === "Delete" || (task.kind === "Save" && task.isRestored)) return "done";
    const { key, keep, forShipper, forReplay, time } = task;
    // A snapshot's time serves as its revision.
    const measures = { revision: Date.parse(time), sizeBytes: 1, sha256: "", version: "", verified: "Checksum" };
    const description = { ...measures, time, scheduled: Boolean(keep) && !forShipper, forShipper, forReplay };
    const own = { key, description } as Candidate;
    const earlier = this.prunable().filter((each) => each.key !== key);
    this.files.set(key, own.description);
    this.gap.isClosed ||= !forReplay && Date.parse(time) >= this.gap.at;
    const plan = keep && planPruning(own, earlier, { ends: [], replayMs: [] }, { ...task, keep });
    const old = plan?.snapshots ?? [];
    const scheduled = [own, ...earlier].filter(({ description }) => description.scheduled).slice(0, keep?.count);
    this.world.require(!old.some((each) => scheduled.includes(each)), "of backups: a scheduled backup was displaced");
    this.world.require(!(forReplay && keep), "of backups: a snapshot for the replay applied the retention");
    for (const each of old) this.files.delete(each.key);
    return { ...measures, pruned: old.map((each) => [stampFromKey(each.key), stampFromKey(each.key)]) };
  }

  /** Newest first. */
  private prunable(): Candidate[] {
    const all = [...this.files].map(([key, description]) => ({ key, description }));
    return all.filter(({ description }) => keptBy(description) !== "User").reverse();
  }

  slowReplayFrom(): number | undefined {
    const base = this.prunable()[0]?.description.revision ?? 0;
    return Math.min(this.busyUntil, this.world.now) > base + BUSY_MS ? base : undefined;
  }

  shipperReport(query: URLSearchParams): Shipping {
    const { gap } = this;
    gap.isForgotten ||= Number(query.get("closedGap")) === gap.lostRevision;
    const lostRevision = gap.isForgotten ? undefined : gap.lostRevision;
    return {
      listedAfter: query.get("lastBackup") ?? "",
      needsSnapshot: !gap.isClosed,
      slowReplayFrom: gap.isClosed ? this.slowReplayFrom() : undefined,
      lostRevision,
      hasProgressed: true,
      lostBecause: "etcd has compacted it",
    };
  }
}
