/** Checks the writes of the backups' loop, just before they take effect. */
import type { V1Job } from "@kubernetes/client-node";
import type { BackupSpec, BackupStatus } from "../../../src/api/backup.js";
import { ANNOTATIONS, FINALIZER, LABELS } from "../../../src/api/names.js";
import type { KubeObject } from "../../../src/kube/kinds.js";
import { agentTask, isBackupJob, shipperPods } from "../kubernetes/backup-jobs.js";
import { dropsFinalizer, isDeletion, PVCS, type Change } from "../kubernetes/objects.js";
import type { World } from "../world.js";

export type Backup = KubeObject & { spec: BackupSpec; status?: BackupStatus };

export const listBackups = ({ objects }: World): readonly Backup[] => objects.list("etcdbackups") as Backup[];
export const isForReplay = ({ metadata }: KubeObject): boolean =>
  metadata.annotations[ANNOTATIONS.madeFor]?.startsWith("replay/") === true;
export const hasEnded = ({ status }: Backup): boolean => status?.phase === "Succeeded" || status?.phase === "Failed";

export function checkBackup(world: World, change: Change): void {
  const { files, succeeded, orphaned } = world.backupStore;
  const require = (isTrue: unknown, invariant: string): void => world.require(isTrue, `of backups: ${invariant}`);
  const [before, after] = [change.before, change.after] as (Backup | undefined)[];
  const hasFile = (backup: Backup | undefined): boolean => files.has(backup?.status?.key ?? "");
  if (!before) {
    const madeFor = after?.metadata.annotations[ANNOTATIONS.madeFor];
    return require(!(madeFor?.startsWith("gap/") && succeeded.has(madeFor)), "a gap that was closed was told of again");
  }
  const needsNoObject = isForReplay(before) && before.spec.deletionPolicy === "Retain";
  if (isDeletion(change) && !needsNoObject) require(!hasFile(before), "the object of a file that exists was deleted");
  const mustDeleteFile = before.spec.deletionPolicy === "Delete" && before.status?.phase === "Succeeded";
  const isDiscarded = before.metadata.deletionTimestamp && !orphaned.has(before.metadata.uid);
  if (dropsFinalizer(change, FINALIZER) && isDiscarded && mustDeleteFile)
    require(!hasFile(before), "a backup went before its file");
  const phase = after?.status?.phase;
  if (!after || phase === before.status?.phase) return;
  require(!hasEnded(before), "a backup that had ended changed its phase");
  require(phase !== "Succeeded" || hasFile(after), "a backup succeeded without a file");
  require(phase !== "Running" ||
    !listBackups(world).some(({ status }) => status?.phase === phase), "two backups ran at once");
}

export function checkNewJob(world: World, job: KubeObject): void {
  if (!isBackupJob(job)) return;
  const backup = listBackups(world).find(({ metadata }) => metadata.uid === job.metadata.ownerReferences[0]?.uid);
  const pvcs = (job as unknown as V1Job).spec?.template.spec?.volumes?.flatMap(
    (each) => each.persistentVolumeClaim ?? [],
  );
  const hasPVCs = pvcs?.every(({ claimName }) => world.objects.get(PVCS, claimName)) ?? true;
  const keepsFile = world.backupStore.orphaned.get(job.metadata.ownerReferences[0]?.uid ?? "")?.keepsFile;
  const isKept = keepsFile || (backup && !backup.metadata.deletionTimestamp);
  const isAskedFor = agentTask(job).kind !== "Delete" || !isKept;
  world.require(hasPVCs || !backup, "of backups: a Job was started without its PVC");
  world.require(isAskedFor, "of backups: a file was deleted that nobody asked to delete");
}

export const isSoundShipper = ({ metadata, status }: KubeObject): boolean =>
  !metadata.deletionTimestamp && (status as { phase: string } | undefined)?.phase !== "Failed";

export function checkNewShipper(world: World, { metadata }: KubeObject): void {
  if (!(LABELS.shipperOf in metadata.labels)) return;
  const isAlike = (other: KubeObject): boolean =>
    other.metadata.annotations[ANNOTATIONS.source] === metadata.annotations[ANNOTATIONS.source];
  const isSecond = shipperPods(world).filter(isSoundShipper).some(isAlike);
  world.require(!isSecond, "of backups: a second shipper was started beside a sound one");
}
