/** The steps that write an EtcdBackup's status. */
import { RETRY_SECONDS, type BackupStatus } from "../../api/backup.js";
import { storeURL } from "../../api/destination.js";
import { digest } from "../../api/digest.js";
import { formatTime } from "../../api/time.js";
import { tidyMessage } from "../../cluster/conditions.js";
import type { ClusterEvent } from "../../plan/step.js";
import type { Backup } from "./facts.js";
import type { BackupStep, ObservedBackup, ObservedBackups } from "./model.js";

/** How long a Job may take to be created, and then its Pod to start. */
export const START_MS = 300_000;
const FIRST_RETRY_MS = 3000;
/** The longest delay before a backup, or the deletion of its file, is retried. */
export const RETRY_MS = 60_000;

export function report(backup: ObservedBackup, change: Partial<BackupStatus>, event?: ClusterEvent): BackupStep[] {
  const merged = { phase: "Pending" as const, message: "", ...backup.status, ...change };
  const status = { ...merged, message: tidyMessage(merged.message) };
  return digest(status) === digest(backup.status ?? {}) ? [] : [{ kind: "WriteStatus", backup, status, event }];
}

/**
 * An ended attempt keeps its `step` until its Jobs are deleted. An attempt that an older operator started has no `step`
 * yet.
 */
export const attemptEnded = ({ status }: Backup): Pick<BackupStatus, "step"> => ({
  step: status?.step ?? (status?.phase === "Running" ? "Saving" : undefined),
});

function describeFailure({ status }: Backup, cause: string): string {
  return status?.destination
    ? `Saving ${status.member} to ${storeURL(status.destination, "")}: ${cause}.`
    : `${cause}.`;
}

export function fail({ now }: ObservedBackups, backup: ObservedBackup, cause: string): BackupStep[] {
  const message = describeFailure(backup, cause);
  const event = {
    reason: "BackupFailed",
    message: `The backup ${backup.name} failed. ${message}`,
    series: "",
  } as const;
  const end = { key: undefined, retryTime: undefined, completionTime: formatTime(now), ...attemptEnded(backup) };
  return report(backup, { phase: "Failed", message, ...end }, event);
}

/**
 * Each attempt chooses its member again. The deadline counts from the first failure, because one attempt can take long.
 */
export function retry(observed: ObservedBackups, backup: ObservedBackup, cause: string): BackupStep[] {
  const { now, cluster } = observed;
  const limit = (cluster?.spec.backup?.retrySeconds ?? RETRY_SECONDS) * 1000;
  const { attempts = 0, deadline = formatTime(now + limit) } = backup.status ?? {};
  const due = now + Math.min(FIRST_RETRY_MS * 2 ** attempts, RETRY_MS);
  if (due > Date.parse(deadline))
    return fail(observed, backup, attempts > 0 ? `${cause} (attempt ${attempts + 1})` : cause);
  const retryTime = formatTime(due);
  const message = `${describeFailure(backup, cause)} The backup is tried again at ${retryTime}, and retries end at ${deadline}.`;
  const next = { key: undefined, attempts: attempts + 1, retryTime, deadline, ...attemptEnded(backup) };
  return report(backup, { phase: "Pending", message, ...next });
}
