/** The Jobs that save, verify and delete the files of backups, and the Pod that ships changes. */
import type { V1Job } from "@kubernetes/client-node";
import { TASK_VARIABLE } from "../../../src/api/agent-task.js";
import { BACKUP_KIND, LABELS } from "../../../src/api/names.js";
import type { BackupTask } from "../../../src/features/backup/job.js";
import type { KubeObject } from "../../../src/kube/kinds.js";
import type { World } from "../world.js";
import { endJobPod, isJobDue } from "./job-pods.js";
import { PVCS, type Objects } from "./objects.js";

export const DESTINATION = { volume: { claimName: "backups" } };

export function createDestination(objects: Objects): void {
  objects.create(PVCS, { metadata: { name: DESTINATION.volume.claimName } });
}

export const isBackupJob = ({ metadata }: KubeObject): boolean => metadata.ownerReferences[0]?.kind === BACKUP_KIND;

export function agentTask(job: KubeObject): BackupTask {
  const { env } = (job as unknown as V1Job).spec?.template.spec?.containers[0] ?? {};
  return JSON.parse(env?.find(({ name }) => name === TASK_VARIABLE)?.value ?? "") as BackupTask;
}

export function runBackupJobs(world: World): void {
  for (const job of world.objects.list("jobs"))
    if (isBackupJob(job) && isJobDue(world, job))
      endJobPod(world, job, { result: world.backupStore.carryOut(agentTask(job)) });
}

export const shipperPods = ({ objects }: World): KubeObject[] =>
  objects.list("pods").filter(({ metadata }) => LABELS.shipperOf in metadata.labels);

export function runShippers(world: World): void {
  for (const { metadata, status } of shipperPods(world)) {
    if (metadata.deletionTimestamp) world.objects.remove("pods", metadata.name);
    else if (!status) world.objects.patch("pods", metadata.name, { status: { phase: "Running", podIP: "10.1.0.1" } });
  }
}
