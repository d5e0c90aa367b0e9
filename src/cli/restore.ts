import { z } from "zod";
import { BackupSpec, BackupStatus } from "../api/backup.js";
import { API_VERSION, BACKUPS, RESTORE_KIND, RESTORES } from "../api/names.js";
import { RestoreStatus, type PointInTime } from "../api/restore.js";
import type { Status } from "../api/status.js";
import { UsageError } from "./arguments.js";
import { confirm, harmless, inheritedBy, print, statusOf, type Command, type Context } from "./context.js";

const USAGE = "kubectl quorate restore CLUSTER (--backup=NAME | --time=2026-03-01T12:00:00Z | --revision=N | --latest)";
const Time = z.iso.datetime({ offset: true });

/** What goes into the EtcdRestore, and how to say from when on writes are lost. */
interface Choice {
  source: { backupName: string } | { pointInTime: PointInTime };
  what: string;
  since: string;
}

async function fromBackup({ kubectl }: Context, cluster: string, backupName: string): Promise<Choice> {
  const backup = (await kubectl.list(BACKUPS)).find(({ metadata }) => metadata.name === backupName);
  if (!backup) throw new Error(`There is no EtcdBackup ${backupName}. See: kubectl quorate backups ${cluster}`);
  const { phase = "Pending", startTime, revision } = BackupStatus.safeParse(backup.status).data ?? {};
  if (phase !== "Succeeded") throw new Error(`The EtcdBackup ${backupName} is ${phase}, not Succeeded.`);
  const { clusterName } = BackupSpec.parse(backup.spec);
  const what = `the backup ${backupName}`;
  if (clusterName !== cluster)
    return {
      source: { backupName },
      what: `${what} of another cluster, ${clusterName}`,
      since: "it was made, and all that it had before,",
    };
  return { source: { backupName }, what, since: `${startTime} (revision ${revision})` };
}

function fromMoment({ values: { time, revision } }: Context, { backup: window }: Status): Choice {
  if (time !== undefined) {
    const given = time.trim().replace(" ", "T");
    if (!Time.safeParse(given).success)
      throw new UsageError(`--time needs a date, a time with seconds, and a zone. Write it like: ${USAGE}`);
    const utc = new Date(given).toISOString();
    return { source: { pointInTime: { time: utc } }, what: utc, since: "then" };
  }
  if (revision === undefined)
    return {
      source: { pointInTime: { latest: true } },
      what: "the last change that was shipped",
      since: window ? `about ${window.recoverableUntil}` : "then",
    };
  if (!/^[1-9]\d{0,14}$/.test(revision))
    throw new UsageError(`--revision needs a whole number. Write it like: ${USAGE}`);
  return {
    source: { pointInTime: { revision: Number(revision) } },
    what: `revision ${revision}`,
    since: "that revision",
  };
}

async function follow(context: Context, name: string): Promise<number> {
  let said = "";
  for await (const { object, isDeleted } of context.kubectl.watch(RESTORES, name)) {
    if (isDeleted) break;
    const status = RestoreStatus.safeParse(object.status).data;
    const line = `${name} ${status?.phase}: ${status?.message}`;
    if (status?.completionTime) {
      print(context, line, { name, ...status });
      return status.phase === "Failed" ? 1 : 0;
    }
    if (status && line !== said) console.error(harmless((said = line)));
  }
  throw new Error(`${name} was deleted before it had ended.`);
}

export const restore: Command = async (context, cluster) => {
  const { name: clusterName, namespace } = cluster.metadata;
  const { backup, "identity-secret": identitySecretName } = context.values;
  if (context.flags.filter((flag) => ["backup", "time", "revision", "latest"].includes(flag)).length !== 1)
    throw new UsageError(`Write it like: ${USAGE}`);
  const status = statusOf(cluster);
  if (!status?.clusterID)
    throw new Error(`${clusterName} has no cluster ID yet. A new cluster is restored by its spec.restore.`);
  const { source, what, since } =
    backup === undefined ? fromMoment(context, status) : await fromBackup(context, clusterName, backup);
  await confirm(
    context,
    `${clusterName} goes back to ${what}. Every write since ${since} is lost to its clients, which get no answer for some seconds.\nThe members are stopped only once the restored data is checked, and their volumes are kept.`,
  );
  const { metadata } = await context.kubectl.create({
    apiVersion: API_VERSION,
    kind: RESTORE_KIND,
    metadata: { generateName: `${clusterName}-`, ...inheritedBy(cluster) },
    spec: { clusterName, clusterID: status.clusterID, source: { ...source, identitySecretName } },
  });
  console.error(
    `It goes on if you leave. Until the members stop, this calls it off: kubectl delete ${RESTORES} ${metadata.name} -n ${namespace}`,
  );
  return follow(context, metadata.name);
};
