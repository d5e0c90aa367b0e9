/** Chooses a backup's destination, and the member that it is taken from. */
import type { BackupPolicy, BackupSpec, BackupStatus } from "../../api/backup.js";
import { backupFolder } from "../../api/destination.js";
import type { Status } from "../../api/status.js";
import { formatTime } from "../../api/time.js";
import { minorVersion } from "../../api/version.js";
import type { Cluster } from "../../cluster/facts.js";

export type Choice =
  | { kind: "Start"; status: BackupStatus }
  /** The backup fails if it has waited for `patienceMs`. */
  | { kind: "Wait"; message: string; patienceMs: number };

/**
 * A backup is often applied together with its cluster, so it waits long for the cluster's creation. A backup of a
 * cluster that is down should fail soon, while the user is still watching.
 */
const PATIENCE_MS = { forCreation: 600_000, forHealth: 45_000, forAgreement: 6 * 3_600_000 };

export const fileStamp = (time: number): string => formatTime(time).replaceAll(/[-:]/g, "");

/**
 * Prefers the lowest minor version, because a snapshot of a higher one is useless after a downgrade or a rollback.
 * Prefers a follower, because a member cannot reuse its old database pages while it sends a snapshot.
 */
function chooseMember({ members }: Status): string | undefined {
  const healthy = members.filter(({ state, reason }) => state === "Voter" && !reason);
  const lowest = Math.min(...healthy.flatMap(({ version }) => (version ? minorVersion(version) : [])));
  const fit = healthy.filter(({ version }) => lowest === Infinity || (version && minorVersion(version) === lowest));
  return (fit.find(({ role }) => role === "follower") ?? fit[0])?.name;
}

/** Returns the file extension, which says how files are compressed and encrypted, and the keys to encrypt them to. */
export function filePacking(policy: BackupPolicy | undefined): { ending: string; recipients?: string[] } {
  const recipients = policy?.encryption?.recipients?.map((each) => each.trim()) ?? [];
  const compressed = policy?.compression === "Gzip" ? ".gz" : "";
  return recipients.length > 0 ? { ending: `${compressed}.age`, recipients } : { ending: compressed };
}

/** The public key in the example manifest. */
const EXAMPLE_RECIPIENT = "age1lfrpwj4sfc8zgwzsuvjfsp20v0c25wdwvmkuw3y4a2kasd3xwa5qgr03h5";

/**
 * Returns why neither a backup nor the shipper may write under this policy: files would be unencrypted, or impossible
 * to decrypt.
 */
export function encryptionProblem(policy: BackupPolicy | undefined): string | undefined {
  if (!policy?.encryption) return undefined;
  const { recipients = [] } = filePacking(policy);
  if (recipients.some((recipient) => recipient !== EXAMPLE_RECIPIENT)) return undefined;
  return recipients.length === 0
    ? "spec.backup.encryption has no recipients, and quorate will not write plaintext. Add the public key that age-keygen -y prints, or remove encryption"
    : "the only recipient in spec.backup.encryption is the example's public key, whose private key nobody has. Run age-keygen, and use your own public key";
}

export function choose(
  { clusterName, destination: own }: BackupSpec,
  cluster: Cluster | undefined,
  now: number,
): Choice {
  const wait = (detail: string, patienceMs: number): Choice => ({ kind: "Wait", message: detail, patienceMs });
  if (!cluster) return wait(`There is no EtcdCluster ${clusterName} in this namespace`, PATIENCE_MS.forCreation);
  const destination = own ?? cluster.spec.backup?.destination;
  const status = cluster.lastStatus;
  if (!destination)
    return wait(
      "The backup has no destination. Set spec.destination, or spec.backup.destination in its EtcdCluster",
      0,
    );
  const refusal = status?.backupsSuspended
    ? "Another site takes this cluster's backups. Create the EtcdBackup in the primary site"
    : encryptionProblem(cluster.spec.backup);
  if (refusal) return wait(refusal, 0);
  if (!status?.clusterID) return wait("The cluster has not started yet", PATIENCE_MS.forCreation);
  // A member with suspect data looks as healthy as any other, and its backup could cause a good backup to be pruned.
  if (status.dataDiffers ?? status.alarms?.includes("CORRUPT"))
    return wait("The members' data differs, so no snapshot can be trusted", PATIENCE_MS.forAgreement);
  const member = chooseMember(status);
  if (!member)
    return wait(`The cluster has no healthy voter to take a snapshot from (${status.reason})`, PATIENCE_MS.forHealth);
  const { ending, recipients } = filePacking(cluster.spec.backup);
  const key = `${backupFolder(destination, cluster, status)}/${status.clusterID}/${fileStamp(now)}.db${ending}`;
  const message = `Saving a snapshot of ${member}.`;
  return {
    kind: "Start",
    status: {
      phase: "Running",
      message,
      member,
      startTime: formatTime(now),
      destination,
      key,
      namespace: cluster.namespace,
      recipients,
      retryTime: undefined,
    },
  };
}

/** The name of a backup that quorate takes outside the schedule. */
export const backupNameAt = (prefix: string, now: number): string =>
  `${prefix}-${fileStamp(now).slice(0, 15).replace("T", "-")}`;
