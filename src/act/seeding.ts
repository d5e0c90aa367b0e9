import { BackupStatus, type Restore } from "../api/backup.js";
import { joinKey, type ErrandOf } from "../api/errand.js";
import { seedJobName } from "../api/names.js";
import { KubeError } from "../kube/errors.js";
import type { StepOf } from "../model/step.js";
import { seedJobOf, type Origin } from "../resources/seed-job.js";
import { ownLive, type Context } from "./context.js";

type Location = Pick<ErrandOf<"Fetch">, "destination" | "key" | "sha256">;

async function locate({ api, observation }: Context, { backupName: name, s3, volume }: Restore): Promise<Location> {
  if (!name)
    return { destination: { s3: s3 && { ...s3, prefix: "" }, volume }, key: joinKey(s3?.key ?? volume?.path ?? "") };
  const backup = await api.get({ kind: "EtcdBackup", namespace: observation.cluster.namespace, name });
  const { phase = "Pending", destination, key, sha256 } = BackupStatus.safeParse(backup?.status).data ?? {};
  if (phase === "Succeeded" && destination && key) return { destination, key, sha256 };
  const words = backup
    ? `the EtcdBackup ${name} is ${phase}, not Succeeded`
    : `there is no EtcdBackup ${name} in this namespace`;
  throw new KubeError(0, "NoBackup", words);
}

async function originOf(context: Context, { seed, revision }: StepOf<"StartSeedJob">): Promise<Origin> {
  if (seed.kind === "Survivor") return { survivor: seed.member };
  const [{ skipHashCheck }, { version }] = [seed.restore, revision.template];
  const errand = { kind: "Fetch", ...(await locate(context, seed.restore)), skipHashCheck, version } as const;
  return { errand, image: await context.jobs.agentImage() };
}

export async function startSeedJob(context: Context, step: StepOf<"StartSeedJob">): Promise<void> {
  const origin = await originOf(context, step);
  const order = seedJobOf(context.observation, step.member, origin, step.revision.template);
  await ownLive(context, "Job", order);
  await context.jobs.start(order);
}

export function deleteSeedJob({ jobs, observation }: Context, { member }: StepOf<"DeleteSeedJob">): Promise<void> {
  return jobs.delete(observation.cluster.namespace, seedJobName(member.name), observation.seedJob?.uid ?? "");
}
