/** The life of a cluster's EtcdBackups. A backup's status is written before each act, and is all that it remembers. */
import { posix } from "node:path";
import type { AgentTaskOf } from "../api/agent-task.js";
import { Saved } from "../api/backup-task.js";
import { RETRY_SECONDS, type BackupSpec, type BackupStatus } from "../api/backup.js";
import { urlOf } from "../api/destination.js";
import { digest } from "../api/digest.js";
import { parseJSON } from "../api/json.js";
import { clientName, ordinalOf, serviceHost } from "../api/names.js";
import { parseDuration } from "../api/quantity.js";
import { timeOf } from "../api/time.js";
import { tidy } from "../cluster/conditions.js";
import type { Cluster, Job } from "../cluster/facts.js";
import type { ClusterEvent } from "../cluster/step.js";
import { choose, stampOf } from "./choice.js";
import type { BackupTask } from "./job.js";
import { recordedSpec } from "./recorded-spec.js";
import { dueSlotOf, isFinished, isOurs, isPrunable, slotsOf, type Backup } from "./schedule.js";
import { planShipper, type ObservedShipper, type ShipperStep } from "./shipper/plan.js";

export interface ObservedBackup extends Backup {
  uid: string;
  spec: BackupSpec;
  isDeleting: boolean;
  isOrphaning: boolean;
  hasFinalizer: boolean;
  /** Whether it has the annotations that keep a GitOps tool from pruning it. */
  isKept: boolean;
  /** The Job that saves its file while it runs, and afterwards the one that deletes that file. */
  job?: Job;
}

/** A restart only makes a backup wait longer, or try once more. */
export interface BackupMemory {
  /** Since when it has been that backup's turn. */
  turn?: { uid: string; since: number };
  /** Why the Job of a backup was not made, by that backup's UID. The shipper's Pod goes by `shipper`. */
  refusals: Record<string, { message: string; isFinal: boolean }>;
}

export interface ObservedBackups {
  now: number;
  /** Undefined if it does not exist, or not any more. */
  cluster?: Cluster;
  /** The oldest comes first. */
  backups: ObservedBackup[];
  shipper?: ObservedShipper;
}

export type BackupStep = { event?: ClusterEvent } & (
  | ShipperStep
  | ({ kind: "CreateBackup" } & Pick<Backup, "name" | "slot" | "madeFor">)
  | { kind: "DeleteBackup" | "Annotate"; backup: ObservedBackup }
  | { kind: "SetFinalizer"; backup: ObservedBackup; isPresent: boolean }
  | { kind: "WriteStatus"; backup: ObservedBackup; status: BackupStatus }
  | { kind: "StartJob"; backup: ObservedBackup; task: BackupTask }
  | { kind: "DeleteJob"; backup: ObservedBackup; task: BackupTask["kind"] }
);

/** How long a Job's Pod may take to start. */
const START_MS = 300_000;
const FIRST_RETRY_MS = 3000;
/** The longest pause before a backup, or the deletion of its file, is tried again. */
const RETRY_MS = 60_000;

export const isRunning = ({ status }: Backup): boolean => status?.phase === "Running";
export const isLeaving = (backup: ObservedBackup): boolean =>
  backup.isDeleting && backup.hasFinalizer && !isRunning(backup);
export const isOpen = (backup: ObservedBackup): boolean =>
  isRunning(backup) || !(backup.isDeleting || isFinished(backup));

function report(
  backup: ObservedBackup,
  change: Partial<BackupStatus> & { message: string },
  event?: ClusterEvent,
): BackupStep[] {
  const status = { phase: "Pending" as const, ...backup.status, ...change, message: tidy(change.message) };
  return digest(status) === digest(backup.status ?? {}) ? [] : [{ kind: "WriteStatus", backup, status, event }];
}

function describeFailure({ status }: Backup, cause: string): string {
  return status?.destination ? `Saving ${status.member} to ${urlOf(status.destination, "")}: ${cause}.` : `${cause}.`;
}

function fail({ now }: ObservedBackups, backup: ObservedBackup, cause: string): BackupStep[] {
  const message = describeFailure(backup, cause);
  const event = {
    reason: "BackupFailed",
    message: `The backup ${backup.name} failed. ${message}`,
    series: "",
  } as const;
  return report(
    backup,
    { phase: "Failed", key: undefined, retryTime: undefined, completionTime: timeOf(now), message },
    event,
  );
}

/** Each attempt chooses its member anew. The deadline counts from the first failure, since one attempt can take long. */
function retry(observed: ObservedBackups, backup: ObservedBackup, cause: string): BackupStep[] {
  const { now, cluster } = observed;
  const limit = (cluster?.spec.backup?.retrySeconds ?? RETRY_SECONDS) * 1000;
  const { attempts = 0, deadline = timeOf(now + limit) } = backup.status ?? {};
  const due = now + Math.min(FIRST_RETRY_MS * 2 ** attempts, RETRY_MS);
  if (due > Date.parse(deadline))
    return fail(observed, backup, attempts > 0 ? `${cause} (attempt ${attempts + 1})` : cause);
  const retryTime = timeOf(due);
  const message = `${describeFailure(backup, cause)} It is tried again at ${retryTime}, and until ${deadline}.`;
  return report(backup, { phase: "Pending", key: undefined, attempts: attempts + 1, retryTime, deadline, message });
}

/** The objects of pruned files go first, so that none is left that claims a file which is gone. */
function succeed(
  { now, backups }: ObservedBackups,
  backup: ObservedBackup,
  { pruned, warning = "", ...measures }: Saved,
): BackupStep[] {
  const { destination = {}, key = "" } = backup.status ?? {};
  const isPruned = ({ status }: Backup): boolean =>
    Boolean(pruned && status?.key && status.key >= pruned[0] && status.key <= pruned[1]) &&
    urlOf(status?.destination ?? {}, "") === urlOf(destination, "");
  const url = urlOf(destination, key);
  const event = {
    reason: "BackupSucceeded",
    message: `The backup ${backup.name} is verified, at ${url}. ${warning}`.trim(),
    series: "",
  } as const;
  return [
    ...backups
      .filter(isPrunable)
      .filter(isPruned)
      .map((other): BackupStep => ({ kind: "DeleteBackup", backup: other })),
    ...report(backup, { ...measures, phase: "Succeeded", url, completionTime: timeOf(now), message: warning }, event),
  ];
}

function begin(observed: ObservedBackups, backup: ObservedBackup, since: number): BackupStep[] {
  const { retryTime = "", deadline = "" } = backup.status ?? {};
  if (observed.now < Date.parse(retryTime)) return [];
  const choice = choose(backup.spec, observed.cluster, observed.now);
  if (choice.kind === "Start") return report(backup, choice.status);
  const end = Math.max(since + choice.patienceMs, Date.parse(deadline) || 0);
  if (observed.now >= end) return fail(observed, backup, choice.message);
  return report(backup, { message: `${choice.message}. It fails at ${timeOf(end)}.` });
}

/** A spec that has not passed its checks prunes nothing. */
function retentionOf({ spec: { backup }, lastStatus }: Cluster): AgentTaskOf<"Save">["keep"] {
  const check = lastStatus?.conditions.find(({ type }) => type === "ProvisioningStarted");
  if (check?.status !== "True") return { count: Number.MAX_SAFE_INTEGER };
  const maxAge = backup?.retention.maxAge;
  return backup && { count: backup.retention.count, maxAgeMs: maxAge ? parseDuration(maxAge) : undefined };
}

const optionsOf = ({ spec: { backup } }: Cluster): Pick<AgentTaskOf<"Save">, "isContinuous" | "isRestored"> => ({
  isContinuous: backup?.continuous.enabled || undefined,
  isRestored: backup?.verify === "Restore" || undefined,
});

function startSaving(observed: ObservedBackups, backup: ObservedBackup): BackupStep[] {
  const { cluster } = observed;
  const { destination, key, member = "", startTime: time = "", recipients } = backup.status ?? {};
  if (!cluster || !destination || !key) return fail(observed, backup, "its cluster was deleted");
  if (ordinalOf(cluster.name, member) === undefined)
    return fail(observed, backup, `${member} is no member of ${cluster.name}`);
  // Whether the newest spec has passed decides what is pruned.
  if ((cluster.lastStatus?.observedGeneration ?? Infinity) < cluster.generation) return [];
  const host = serviceHost(member, cluster.namespace);
  const clusterID = posix.basename(posix.dirname(key));
  const keep = isPrunable(backup) ? retentionOf(cluster) : undefined;
  // Every certificate that a member can show has this name.
  const serverName = serviceHost(clientName(cluster.name), cluster.namespace);
  const task = {
    kind: "Save",
    destination,
    key,
    host,
    serverName,
    clusterID,
    time,
    keep,
    recipients,
    lineage: cluster.lastStatus?.lineage,
    ...recordedSpec(cluster.spec),
    ...optionsOf(cluster),
  } as const;
  return [{ kind: "StartJob", backup, task }];
}

function follow(observed: ObservedBackups, backup: ObservedBackup, { refusals }: BackupMemory): BackupStep[] {
  const { job, status } = backup;
  const refusal = refusals[backup.uid];
  if (!job) return refusal?.isFinal ? fail(observed, backup, refusal.message) : startSaving(observed, backup);
  const deleteJob = { kind: "DeleteJob", backup, task: "Save" } as const;
  const saved = job.state === "Succeeded" && parseJSON(job.message, Saved);
  if (saved) return [...succeed(observed, backup, saved), deleteJob];
  if (job.state === "Running" || (job.state === "Waiting" && observed.now - job.createdAt <= START_MS))
    return report(backup, { message: `Saving a snapshot of ${status?.member}. ${job.message}`.trim() });
  const cause = job.state === "Succeeded" ? "its Job's result cannot be read" : job.message;
  const end = job.state === "Failed" && !job.isLasting ? retry : fail;
  return [...end(observed, backup, cause || "its Pod did not start"), deleteJob];
}

/** Deletes the file, and then lets the object go. */
function finalize({ now }: ObservedBackups, backup: ObservedBackup, { refusals }: BackupMemory): BackupStep[] {
  const { job } = backup;
  const { phase, destination, key } = backup.status ?? {};
  const trouble = (job ?? refusals[backup.uid])?.message;
  // No Job can run in a namespace that is being deleted.
  const isOver = backup.isOrphaning || job?.state === "Succeeded" || trouble?.includes("is being terminated");
  if (isOver || phase !== "Succeeded" || !destination || !key)
    return [{ kind: "SetFinalizer", backup, isPresent: false }];
  const message = `Its file cannot be deleted: ${trouble}. Set deletionPolicy to Retain to give up.`;
  return [
    ...(trouble ? report(backup, { message }) : []),
    ...deleteFile(backup, { kind: "Delete", destination, key }, now),
  ];
}

function deleteFile(backup: ObservedBackup, task: BackupTask, now: number): BackupStep[] {
  if (!backup.job) return [{ kind: "StartJob", backup, task }];
  const { state, endedAt = 0 } = backup.job;
  return state === "Failed" && now > endedAt + RETRY_MS ? [{ kind: "DeleteJob", backup, task: "Delete" }] : [];
}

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

/** The steps of one pass, in order. They stop at the first that fails. */
export function planBackups(
  observed: ObservedBackups,
  memory: BackupMemory,
): { steps: BackupStep[]; turn: BackupMemory["turn"] } {
  const metadata = observed.backups.flatMap(metadataSteps);
  if (metadata.length > 0) return { steps: metadata, turn: memory.turn };
  const open = observed.backups.filter(isOpen);
  const first = open.find(isRunning) ?? open[0];
  const turn = first && (memory.turn?.uid === first.uid ? memory.turn : { uid: first.uid, since: observed.now });
  const advance = (backup: ObservedBackup): BackupStep[] => {
    if (isRunning(backup)) return follow(observed, backup, memory);
    if (backup === first) return begin(observed, backup, turn?.since ?? observed.now);
    return report(backup, { message: `It waits for ${first?.name}: a cluster has one backup at a time.` });
  };
  const leaving = observed.backups.filter(isLeaving).flatMap((backup) => finalize(observed, backup, memory));
  const scheduled = schedule(observed);
  const shipping = planShipper(observed, scheduled.length === 0);
  return {
    steps: [...leaving, ...open.flatMap(advance), ...forgetFailures(observed), ...scheduled, ...shipping],
    turn,
  };
}
