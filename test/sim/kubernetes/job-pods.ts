/** The one Pod of a Job. It has the Job's name, and no status until it has ended. */
import type { KubeObject } from "../../../src/kube/kinds.js";
import { WORK } from "../../../src/jobs/manifest.js";
import { timestamp } from "../clock.js";
import type { World } from "../world.js";
import type { Objects } from "./objects.js";

const JOB_MS = 3000;

export type JobEnd = { result: unknown } | { error: string; exitCode?: number };

/** It is created if it does not exist yet. */
export function jobPod(objects: Objects, { metadata: { name, uid } }: KubeObject): KubeObject {
  const labels = { "batch.kubernetes.io/controller-uid": uid };
  if (objects.get("pods", name)?.metadata.ownerReferences[0]?.uid !== uid) {
    objects.remove("pods", name);
    objects.create("pods", { metadata: { name, labels, ownerReferences: [{ uid }] }, spec: { containers: [] } });
  }
  return objects.get("pods", name)!;
}

/** Whether its Pod has run for long enough, and has not ended yet. */
export const isJobDue = ({ objects, now }: World, job: KubeObject): boolean =>
  !jobPod(objects, job).status && now >= Date.parse(job.metadata.creationTimestamp ?? "") + JOB_MS;

export function endJobPod({ objects, now }: World, job: KubeObject, end: JobEnd): void {
  const exit =
    "result" in end
      ? { exitCode: 0, message: JSON.stringify(end.result) }
      : { exitCode: end.exitCode ?? 1, message: end.error };
  const container = { name: WORK, restartCount: 0, state: { terminated: { ...exit, finishedAt: timestamp(now) } } };
  objects.patch("pods", job.metadata.name, { status: { containerStatuses: [container] } });
}

/** A Job's Pod that is deleted ends at once. */
export function removeDeletedJobPods(objects: Objects): void {
  for (const { metadata } of objects.list("pods"))
    if (metadata.deletionTimestamp && "batch.kubernetes.io/controller-uid" in metadata.labels)
      objects.remove("pods", metadata.name);
}
