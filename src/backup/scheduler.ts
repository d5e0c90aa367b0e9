import { ANNOTATIONS, API_VERSION, BACKUP_KIND, LABELS } from "../api/names.js";
import { dueSlotOf, isFinished, slotsOf } from "../model/schedule.js";
import { backupOf } from "../observe/backup.js";
import { timeOf } from "../plan/course.js";
import { keptMetadata } from "../resources/metadata.js";
import { stampOf } from "./choice.js";
import type { Surroundings } from "./surroundings.js";

/** Enough to see a pattern, and few enough that a fault without end fills nothing up. */
const FAILURES_KEPT = 3;

/** Makes the EtcdBackup that is due, and gives the time at which the next one is. */
export async function schedule({
  api,
  cluster,
  backups: objects,
  now,
  announce,
}: Surroundings): Promise<number | undefined> {
  const slots = cluster && !cluster.deleting && slotsOf(cluster, now);
  if (!slots || "problem" in slots) return undefined;
  const backups = objects.map(backupOf);
  const failed = objects.filter((object) => backupOf(object).slot && backupOf(object).status?.phase === "Failed");
  for (const object of failed.slice(0, -FAILURES_KEPT)) await api.delete("EtcdBackup", object);

  const slot = dueSlotOf(cluster, slots, backups);
  if (slot && backups.every(isFinished)) {
    // The name holds the time, so no time gets two. With no owner, it outlives the cluster as its file does.
    const { labels, ...metadata } = keptMetadata(
      cluster,
      `${cluster.name}-${stampOf(slot.due).slice(0, 13).replace("T", "-")}`,
    );
    const annotations = {
      ...metadata.annotations,
      [ANNOTATIONS.due]: timeOf(slot.due),
      [ANNOTATIONS.schedule]: slot.schedule,
      ...(slot.missed && { [ANNOTATIONS.missed]: timeOf(slot.missed) }),
    };
    const backup = {
      apiVersion: API_VERSION,
      kind: BACKUP_KIND,
      metadata: { ...metadata, labels: { ...labels, [LABELS.scheduled]: "true" }, annotations },
      spec: { clusterName: cluster.name },
    };
    await api.create("EtcdBackup", backup);
    const message = `No backup was made for ${timeOf(slot.missed ?? 0)}. ${metadata.name} makes up for it.`;
    if (slot.missed) await announce({ reason: "BackupMissed", message, series: "" });
  }
  return slots.next && slots.next + slots.offset;
}
