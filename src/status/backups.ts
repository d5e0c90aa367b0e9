import type { Backup } from "../model/facts.js";
import type { Observation } from "../model/observation.js";
import { dueSlotOf, isFinished, slotsOf } from "../model/schedule.js";
import { seedOf } from "../model/seed.js";
import { timeOf, type Activity } from "../plan/course.js";
import { fails, holds, type Verdict } from "./verdict.js";

/** A backup that is due is made within moments, unless another still runs. */
const LATE_MS = 10_000;

const describe = ({ name, status }: Backup): string => `${name}, of ${status?.startTime}`;

function scheduleTrouble({ cluster, backups, now }: Observation): Verdict | undefined {
  const slots = slotsOf(cluster, now);
  if (!slots) return undefined;
  if ("problem" in slots) return fails("ScheduleInvalid", `${slots.problem}.`);
  const [slot, open] = [dueSlotOf(cluster, slots, backups), backups.find((backup) => !isFinished(backup))];
  if (slot && open && now > slot.due + slots.offset + LATE_MS)
    return fails(
      "BackupMissed",
      `The backup of ${timeOf(slot.due)} waits for ${open.name}. ${open.status?.message ?? ""}`,
    );
  const missed = open?.slot?.missed;
  return missed
    ? fails("BackupMissed", `No backup was made for ${timeOf(missed)}. ${open.name} makes up for it.`)
    : undefined;
}

export function backupOf(cluster: Observation): Verdict {
  const finished = cluster.backups.filter(isFinished);
  const [last, good] = [finished.at(-1), finished.findLast(({ status }) => status?.phase === "Succeeded")];
  const standing = good ? `The last good backup is ${describe(good)}.` : "There is no good backup yet.";
  if (last && last !== good)
    return fails("BackupFailed", `The backup ${last.name} failed. ${last.status?.message} ${standing}`);
  const trouble = scheduleTrouble(cluster);
  if (trouble) return fails(trouble.reason, `${trouble.message} ${standing}`);
  const missed = good?.slot?.missed;
  if (good) return holds("BackupSucceeded", missed ? `${standing} None was made for ${timeOf(missed)}.` : standing);
  return cluster.cluster.spec.backup
    ? { status: "Unknown", reason: "NoBackupYet", message: standing }
    : holds("NotNeeded", "spec.backup asks for none.");
}

export function restoreOf(cluster: Observation, activities: Activity[]): Verdict {
  const { ledger } = cluster;
  if (seedOf(cluster)) {
    const activity = activities.find(({ topic }) => topic === "Join");
    return fails(
      activity?.reason === "RestoreFailed" ? activity.reason : "Restoring",
      activity?.message ?? "Preparing to restore.",
    );
  }
  if (ledger.recovery)
    return holds(
      "Restored",
      `The cluster was recovered from ${ledger.recovery.from}. The old claims are kept until you delete them.`,
    );
  if (ledger.restored)
    return holds("Restored", "The cluster was founded from a snapshot, and is never restored again.");
  return cluster.cluster.spec.restore
    ? fails("RestoreIgnored", "spec.restore is used only when a cluster is founded, and this one has data already.")
    : holds("NotNeeded", "spec.restore asks for none.");
}
