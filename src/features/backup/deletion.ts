/** `deletionPolicy: Delete`: a Job deletes the backup's file, and then the finalizer is removed. */
import type { Location } from "../../api/destination.js";
import type { Refusal } from "./model.js";
import type { BackupStep, ObservedBackup, ObservedBackups } from "./model.js";
import { report, RETRY_MS, START_MS } from "./report.js";

/** A copy of an EtcdBackup in another namespace has the original's status, and must not delete the original's file. */
function ownFile(backup: ObservedBackup): Location | undefined {
  const { phase, destination, key, namespace } = backup.status ?? {};
  // An earlier release recorded no namespace, and its keys end in <namespace>/<cluster>/<cluster ID>/<file>.
  const isOwn = (namespace ?? key?.split("/").at(-4)) === backup.namespace;
  return phase === "Succeeded" && destination && key && isOwn ? { destination, key } : undefined;
}

function jobSteps(backup: ObservedBackup, file: Location, now: number): BackupStep[] {
  if (backup.jobError !== undefined) return [];
  if (!backup.job) return [{ kind: "StartJob", backup, task: { kind: "Delete", ...file } }];
  const { state, createdAt, endedAt = 0 } = backup.job;
  const deadline = state === "Failed" ? endedAt + RETRY_MS : createdAt + START_MS;
  return state !== "Running" && now > deadline ? [{ kind: "DeleteJob", backup, task: "Delete" }] : [];
}

export function finalize(observed: ObservedBackups, backup: ObservedBackup, refusal?: Refusal): BackupStep[] {
  const { job, jobError } = backup;
  const trouble = (job ?? refusal)?.message ?? jobError;
  // No Job can run in a namespace that is being deleted.
  const keepsFile = observed.isUninstalling === true || trouble?.includes("is being terminated");
  const file = keepsFile || job?.state === "Succeeded" ? undefined : ownFile(backup);
  if (!file) return [{ kind: "SetFinalizer", backup, isPresent: false }];
  const message = `The backup's file cannot be deleted: ${trouble}. Set deletionPolicy to Retain to give up and keep the file.`;
  return [...(trouble ? report(backup, { message }) : []), ...jobSteps(backup, file, observed.now)];
}
