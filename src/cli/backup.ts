import { BackupSpec, BackupStatus } from "../api/backup.js";
import { API_VERSION, BACKUP_KIND, BACKUPS, CLUSTERS } from "../api/names.js";
import type { RecoverableWindow } from "../api/shipping.js";
import {
  stripControls,
  inheritedMetadata,
  print,
  scopeFlags,
  parseStatus,
  type Command,
  type Context,
} from "./context.js";
import { sizeColumn } from "./screen.js";
import { alignColumns } from "./table.js";

export const backup: Command = async (context, cluster) => {
  const { name: clusterName } = cluster.metadata;
  const manifest = {
    apiVersion: API_VERSION,
    kind: BACKUP_KIND,
    metadata: { generateName: `${clusterName}-`, ...inheritedMetadata(cluster) },
    spec: { clusterName },
  };
  const { name } = (await context.kubectl.create(manifest)).metadata;
  if (!context.flags.includes("wait")) {
    print(
      context,
      `Created the EtcdBackup ${name}. See: kubectl get ${BACKUPS} ${name} ${scopeFlags(context, cluster)}`,
      {
        name,
      },
    );
    return 0;
  }
  for await (const { object, isDeleted } of context.kubectl.watch(BACKUPS, name)) {
    if (isDeleted) break;
    const status = BackupStatus.safeParse(object.status).data;
    if (status?.phase === "Succeeded" || status?.phase === "Failed") {
      const outcome = status.url ? `${status.url} (${status.sizeBytes} bytes, revision ${status.revision})` : "";
      print(context, `${name} ${status.phase}: ${outcome} ${status.message}`.replaceAll(/ +/g, " ").trim(), {
        name,
        ...status,
      });
      return status.phase === "Failed" ? 1 : 0;
    }
    if (status) console.error(stripControls(`${name} ${status.phase}: ${status.message}`));
  }
  throw new Error(`${name} was deleted before it finished.`);
};

export type Listed = { name: string } & BackupStatus;

/** Returns a cluster's successful backups, newest first. */
export async function listBackups({ kubectl }: Context, cluster?: string): Promise<Listed[]> {
  const own = (await kubectl.list(BACKUPS)).filter(
    ({ spec }) => BackupSpec.safeParse(spec).data?.clusterName === cluster,
  );
  return own
    .flatMap(({ metadata: { name }, status }) => {
      const known = BackupStatus.safeParse(status).data;
      return known?.phase === "Succeeded" ? [{ name, verified: "Checksum" as const, ...known }] : [];
    })
    .sort((a, b) => (b.startTime ?? "").localeCompare(a.startTime ?? ""));
}

function windowLines(window: RecoverableWindow & { clusterID?: string }): string[] {
  const { recoverableFrom, recoverableUntil, recoverableRevision, unobserved = [], clusterID } = window;
  const lead = clusterID ? `Earlier, in history ${clusterID}, any` : "Any";
  const end = unobserved.length > 0 ? ", except:" : ".";
  return [
    `${lead} moment from ${recoverableFrom} until ${recoverableUntil} (revision ${recoverableRevision}) can be restored${end}`,
    ...unobserved.map(
      ({ from, until, fromRevision, untilRevision }) =>
        `  the times between ${from} and ${until}, which the shipper did not observe. Use a revision from ${fromRevision} to ${untilRevision}.`,
    ),
  ];
}

/** Backups outlive their cluster, so this command works without one. */
export async function backups(context: Context): Promise<number> {
  const name = context.words[1];
  const [items, [cluster]] = await Promise.all([
    listBackups(context, name),
    context.kubectl.list(CLUSTERS, `--field-selector=metadata.name=${name}`),
  ]);
  if (!cluster && items.length === 0)
    throw new Error(`There is no EtcdCluster ${name} in this namespace, and no backup of one.`);
  const { backup: window, conditions = [] } = (cluster && parseStatus(cluster)) ?? {};
  const trouble = conditions.find(({ type, status }) => type === "BackupReady" && status === "False");
  const rows = items.map((each) => [
    each.name,
    each.startTime,
    each.revision,
    sizeColumn(each.sizeBytes),
    each.verified,
    each.recipients ? "yes" : "no",
    each.version,
  ]);
  const lines = [
    ...(rows.length > 0
      ? alignColumns([["NAME", "TIME", "REVISION", "SIZE", "VERIFIED", "ENCRYPTED", "VERSION"], ...rows])
      : [`${name} has no backup that has succeeded.`]),
    ...(window ? ["", ...windowLines(window), ...(window.earlier ?? []).flatMap(windowLines)] : []),
    ...(trouble ? [`\n${trouble.reason}: ${trouble.message}`] : []),
  ];
  print(context, lines.join("\n"), { items, ...window });
  return 0;
}
