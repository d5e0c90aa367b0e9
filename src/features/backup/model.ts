/** What the loop of a cluster's backups observes and remembers, and the steps that it can take. */
import { BackupSpec, BackupStatus } from "../../api/backup.js";
import type { Cluster, Job } from "../../cluster/facts.js";
import type { ClusterEvent } from "../../plan/step.js";
import type { Backup } from "./facts.js";
import type { BackupTask } from "./job.js";
import { isFinished } from "./schedule.js";
import type { ObservedShipper, ShipperStep } from "./shipper/plan.js";

export interface ObservedBackup extends Backup {
  namespace: string;
  uid: string;
  spec: BackupSpec;
  isDeleting: boolean;
  isOrphaning: boolean;
  hasFinalizer: boolean;
  /** Whether it has the annotations that keep a GitOps tool from pruning it. */
  isKept: boolean;
  /** The Job of its current step while it runs, and afterwards the one that deletes its file. */
  job?: Job;
  /** Why it is not known whether that Job exists. */
  jobError?: string;
}

/** Why a Job was not created. `Final`: only another backup can do better. `Outdated`: another attempt can. */
export interface Refusal {
  kind: "Final" | "Outdated" | "Passing";
  message: string;
}

/** A restart only makes a backup wait longer, or try once more. */
export interface BackupMemory {
  /** Since when it has been that backup's turn. */
  turn?: { uid: string; since: number };
  /** Why the Job of a backup was not made, by that backup's UID. The shipper's Pod goes by `shipper`. */
  refusals: Record<string, Refusal>;
}

export interface ObservedBackups {
  now: number;
  /** Undefined if it does not exist, or not any more. */
  cluster?: Cluster;
  /** The oldest comes first. */
  backups: ObservedBackup[];
  shipper?: ObservedShipper;
  /** Why the shipper could not be observed. */
  shipperError?: string;
  /** Whether the EtcdBackups are being deleted because their CRD is. */
  isUninstalling?: boolean;
}

export type BackupStep = { event?: ClusterEvent } & (
  | ShipperStep
  | ({ kind: "CreateBackup" } & Pick<Backup, "name" | "slot" | "madeFor">)
  | { kind: "DeleteBackup" | "Annotate"; backup: ObservedBackup }
  | { kind: "SetFinalizer"; backup: ObservedBackup; isPresent: boolean }
  | { kind: "WriteStatus"; backup: ObservedBackup; status: BackupStatus }
  | { kind: "StartJob"; backup: ObservedBackup; task: BackupTask }
  | { kind: "DeleteWorkPVC"; backup: ObservedBackup; name: string }
  | { kind: "DeleteJob"; backup: ObservedBackup; task: BackupTask["kind"] }
);

export const isRunning = ({ status }: Backup): boolean => status?.phase === "Running";

export const isLeaving = (backup: ObservedBackup): boolean =>
  backup.isDeleting && backup.hasFinalizer && !isRunning(backup);

export const isOpen = (backup: ObservedBackup): boolean =>
  isRunning(backup) || !(backup.isDeleting || isFinished(backup));
