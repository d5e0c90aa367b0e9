/** The destination of the backups, with what the agent and the shipper do there. */
import { applyRetention, isUnderRetention, type Candidate } from "../../src/agent/retention.js";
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

export class BackupStore {
  /** The verified files, the oldest first. */
  readonly files = new Map<string, Description>();
  gap: Gap = { at: 0 };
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
    const { key, keep, forShipper, time } = task;
    const measures = { revision: 1, sizeBytes: 1, sha256: "", version: "", verified: "Checksum" };
    this.files.set(key, { ...measures, time, scheduled: Boolean(keep) && !forShipper, forShipper } as Description);
    this.gap.isClosed ||= Date.parse(time) >= this.gap.at;
    const all: Candidate[] = [...this.files].map(([each, description]) => ({ key: each, description })).reverse();
    const retained = all.filter(({ description }) => isUnderRetention(description));
    const old = keep ? applyRetention(retained, { ...task, keep }).expired : [];
    const scheduled = retained.filter(({ description }) => description.scheduled).slice(0, keep?.count);
    this.world.require(!old.some((each) => scheduled.includes(each)), "of backups: a scheduled backup was displaced");
    for (const each of old) this.files.delete(each.key);
    return { ...measures, pruned: old.map((each) => [stampFromKey(each.key), stampFromKey(each.key)]) };
  }

  shipperReport(query: URLSearchParams): Shipping {
    const { gap } = this;
    gap.isForgotten ||= Number(query.get("closedGap")) === gap.lostRevision;
    const lostRevision = gap.isForgotten ? undefined : gap.lostRevision;
    return {
      listedAfter: query.get("lastBackup") ?? "",
      needsSnapshot: !gap.isClosed,
      lostRevision,
      hasProgressed: true,
      lostBecause: "etcd has compacted it",
    };
  }
}
