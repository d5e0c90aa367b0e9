import { joinKey, type AgentTaskOf } from "../api/agent-task.js";
import { BackupStatus, type Restore } from "../api/backup.js";
import { restoreJobName } from "../api/names.js";
import { ownLive, type Context } from "../cluster/context.js";
import type { StepOf } from "../cluster/step.js";
import { KubeError } from "../kube/errors.js";
import { restoreJobOf, type Origin } from "./job.js";

type Location = Pick<AgentTaskOf<"Fetch">, "destination" | "key" | "sha256">;

async function locate({ api, observed }: Context, { backupName: name, s3, volume }: Restore): Promise<Location> {
  if (!name)
    return { destination: { s3: s3 && { ...s3, prefix: "" }, volume }, key: joinKey(s3?.key ?? volume?.path ?? "") };
  const backup = await api.get({ kind: "EtcdBackup", namespace: observed.cluster.namespace, name });
  const { phase = "Pending", destination, key, sha256 } = BackupStatus.safeParse(backup?.status).data ?? {};
  if (phase === "Succeeded" && destination && key) return { destination, key, sha256 };
  const message = backup
    ? `the EtcdBackup ${name} is ${phase}, not Succeeded`
    : `there is no EtcdBackup ${name} in this namespace`;
  throw new KubeError(0, "NoBackup", message);
}

async function originOf(context: Context, { source, revision }: StepOf<"StartRestoreJob">): Promise<Origin> {
  if (source.kind === "Survivor") return { survivor: source.member };
  const { skipHashCheck } = source.restore;
  const { version } = revision.template;
  const task = { kind: "Fetch", ...(await locate(context, source.restore)), skipHashCheck, version } as const;
  return { task, image: await context.jobs.agentImage() };
}

export async function startRestoreJob(context: Context, step: StepOf<"StartRestoreJob">): Promise<void> {
  const origin = await originOf(context, step);
  const order = restoreJobOf(context.observed, step.member, origin, step.revision.template);
  await ownLive(context, "Job", order);
  await context.jobs.start(order);
}

export function deleteRestoreJob({ jobs, observed }: Context, { member }: StepOf<"DeleteRestoreJob">): Promise<void> {
  return jobs.delete(observed.cluster.namespace, restoreJobName(member.name), observed.restoreJob?.uid ?? "");
}
