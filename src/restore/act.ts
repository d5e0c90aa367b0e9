import { restoreJobName } from "../api/names.js";
import { RestoreSpec } from "../api/restore.js";
import { timeOf } from "../api/time.js";
import { ownLive, type Context } from "../cluster/context.js";
import type { Actors } from "../cluster/feature.js";
import type { StepOf } from "../cluster/step.js";
import { placeOf, type KubeApi } from "../kube/api.js";
import { KubeError } from "../kube/errors.js";
import type { KubeObject } from "../kube/kinds.js";
import { named } from "../kube/store.js";
import { restoreJobOf, type Origin } from "./job.js";
import { locate } from "./locate.js";
import { openAmong } from "./observe.js";

async function originOf(context: Context, { member, source, revision }: StepOf<"StartRestoreJob">): Promise<Origin> {
  if (source.kind === "Survivor") return { survivor: source.member };
  const located = await locate(context, source.restore);
  if ("problem" in located) throw new KubeError(0, "NoBackup", located.problem);
  const { pointInTime, identitySecretName = context.observed.spec.backup?.encryption?.identitySecretName } =
    source.restore;
  const isChecked = Boolean(member.claim?.restoredBy ?? identitySecretName ?? pointInTime) || undefined;
  const reading = {
    skipHashCheck: source.restore.skipHashCheck && !pointInTime,
    identitySecretName,
    pointInTime,
    isChecked,
  };
  const task = { kind: "Fetch", ...located, ...reading, version: revision.template.version } as const;
  return { task, image: await context.jobs.agentImage() };
}

async function startRestoreJob(context: Context, step: StepOf<"StartRestoreJob">): Promise<void> {
  const origin = await originOf(context, step);
  const order = restoreJobOf(context.observed, step.member, origin, step.revision.template);
  await ownLive(context, "Job", order);
  await context.jobs.start(order);
}

/** Only the version that was seen is written to, so no stale cache can undo an end. */
async function report(api: KubeApi, object: KubeObject | undefined, status: object): Promise<void> {
  if (object)
    await api.setStatus(placeOf("EtcdRestore", object), object.metadata.uid, status, object.metadata.resourceVersion);
}

export const RESTORE_ACTORS = {
  StartRestoreJob: startRestoreJob,
  DeleteRestoreJob: ({ jobs, observed }, { member }) =>
    jobs.delete(observed.cluster.namespace, restoreJobName(member.name), observed.restoreJob?.uid ?? ""),
  ReportRestore: ({ api, objects }, { name, status }) => report(api, named(objects.EtcdRestore ?? [], name), status),
} satisfies Partial<Actors>;

/** A restore that waited for its cluster could act at a time when nobody expects it any more. */
export async function failWithoutCluster(api: KubeApi, restores: KubeObject[]): Promise<void> {
  for (const object of openAmong(restores)) {
    const { clusterName: name } = RestoreSpec.parse(object.spec);
    if (await api.get({ kind: "EtcdCluster", namespace: object.metadata.namespace, name })) return;
    const message = `There is no EtcdCluster ${name} in this namespace. To make a new cluster from a backup, use its spec.restore.`;
    await report(api, object, { phase: "Failed", message, completionTime: timeOf(Date.now()) });
  }
}
