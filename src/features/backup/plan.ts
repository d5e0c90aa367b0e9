/** The steps that a cluster's EtcdBackups need. A backup's status is all that it remembers. */
import { timeOf } from "../../api/time.js";
import { begin, cleanUp, follow } from "./attempt.js";
import { stampOf } from "./choice.js";
import { finalize } from "./deletion.js";
import {
  isLeaving,
  isOpen,
  isRunning,
  type BackupMemory,
  type BackupStep,
  type ObservedBackup,
  type ObservedBackups,
} from "./model.js";
import { report } from "./report.js";
import { dueSlotOf, isFinished, isOurs, slotsOf } from "./schedule.js";
import { planShipper } from "./shipper/plan.js";

/** A scheduled backup has the cluster's labels and no owner, so a GitOps tool would prune it. */
function metadataSteps(backup: ObservedBackup): BackupStep[] {
  const isPresent = backup.spec.deletionPolicy === "Delete";
  if (backup.hasFinalizer !== isPresent && !(isPresent && backup.isDeleting))
    return [{ kind: "SetFinalizer", backup, isPresent }];
  return isOurs(backup) && !backup.isKept ? [{ kind: "Annotate", backup }] : [];
}

/** Enough to see a pattern, and few enough that a fault without end fills nothing up. */
const FAILURES_KEPT = 3;

function forgetFailures({ cluster, backups }: ObservedBackups): BackupStep[] {
  const failed = cluster && !cluster.deleting ? backups.filter(({ status }) => status?.phase === "Failed") : [];
  // The schedule goes by its newest backup, so those are counted apart.
  return [failed.filter(({ slot }) => slot), failed.filter(({ madeFor }) => madeFor)]
    .flatMap((alike) => alike.slice(0, -FAILURES_KEPT))
    .map((backup) => ({ kind: "DeleteBackup", backup }));
}

function schedule({ cluster, backups, now }: ObservedBackups): BackupStep[] {
  const slots = cluster && !cluster.deleting && slotsOf(cluster, now);
  if (!slots || "problem" in slots) return [];
  const slot = dueSlotOf(cluster, slots, backups);
  if (!slot || !backups.every(isFinished)) return [];
  // The name holds the time, so no time gets two.
  const name = `${cluster.name}-${stampOf(slot.due).slice(0, 13).replace("T", "-")}`;
  const message = `No backup was made for ${timeOf(slot.missed ?? 0)}. ${name} makes up for it.`;
  const event = slot.missed ? ({ reason: "BackupMissed", message, series: "" } as const) : undefined;
  return [{ kind: "CreateBackup", name, slot, event }];
}

/** These need not wait for an attempt's Jobs to be deleted. */
const endsBackup = (step: BackupStep): boolean =>
  step.kind === "SetFinalizer" || (step.kind === "WriteStatus" && step.status.phase === "Failed");

/** The steps of one pass, in order. Those of one backup depend on each other. */
export function planBackups(
  observed: ObservedBackups,
  memory: BackupMemory,
): { steps: BackupStep[]; turn: BackupMemory["turn"] } {
  const open = observed.backups.filter(isOpen);
  const first = open.find(isRunning) ?? open[0];
  const turn = first && (memory.turn?.uid === first.uid ? memory.turn : { uid: first.uid, since: observed.now });
  const advance = (backup: ObservedBackup): BackupStep[] => {
    const refusal = memory.refusals[backup.uid];
    if (isRunning(backup)) return follow(observed, backup, refusal);
    if (backup === first) return begin(observed, backup, turn?.since ?? observed.now);
    if (isOpen(backup))
      return report(backup, { message: `It waits for ${first?.name}: a cluster has one backup at a time.` });
    return isLeaving(backup) && backup.spec.deletionPolicy === "Delete" ? finalize(observed, backup, refusal) : [];
  };
  // Each writes the whole status, so only one of them runs in a pass.
  const progress = (backup: ObservedBackup): BackupStep[] => {
    const steps = advance(backup);
    const cleaning = cleanUp(backup);
    return cleaning.length > 0 && !steps.some(endsBackup) ? cleaning : steps;
  };
  const scheduled = schedule(observed);
  const shipping = planShipper(observed, scheduled.length === 0);
  const own = observed.backups.flatMap((backup) => [...metadataSteps(backup), ...progress(backup)]);
  return { steps: [...own, ...forgetFailures(observed), ...scheduled, ...shipping], turn };
}
