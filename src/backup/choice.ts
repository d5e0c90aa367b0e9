/** Where a backup goes, and which member it is taken from. */
import type { BackupPolicy, BackupSpec, BackupStatus } from "../api/backup.js";
import { folderOf } from "../api/destination.js";
import type { Status } from "../api/status.js";
import { timeOf } from "../api/time.js";
import type { Cluster } from "../cluster/facts.js";

export type Choice =
  | { kind: "Start"; status: BackupStatus }
  /** `patienceMs` is how long that may last before the backup has failed. */
  | { kind: "Wait"; message: string; patienceMs: number };

/** A backup is often applied together with its cluster. One of a cluster that is down should fail while somebody is looking. */
const PATIENCE_MS = { forCreation: 600_000, forHealth: 45_000, forAgreement: 6 * 3_600_000 };

export const stampOf = (time: number): string => timeOf(time).replaceAll(/[-:]/g, "");

/** A snapshot holds a member's old pages for as long as it takes, so the leader is spared where there is a choice. */
function sourceIn({ members }: Status): string | undefined {
  const healthy = members.filter(({ state, reason }) => state === "Voter" && !reason);
  return (healthy.find(({ role }) => role === "follower") ?? healthy[0])?.name;
}

/** The ending of the files' names, which says how they are packed, and the keys that they are encrypted to. */
export function packingOf(policy: BackupPolicy | undefined): { ending: string; recipients?: string[] } {
  const recipients = policy?.encryption?.recipients?.map((each) => each.trim()) ?? [];
  const compressed = policy?.compression === "Gzip" ? ".gz" : "";
  return recipients.length > 0 ? { ending: `${compressed}.age`, recipients } : { ending: compressed };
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
  if (!destination) return wait("Neither it nor its cluster's spec.backup names a destination", 0);
  if (!status?.clusterID) return wait("The cluster has not started yet", PATIENCE_MS.forCreation);
  // A member whose data is in doubt is as healthy as any other, and its backup would prune a good one.
  if (status.dataDiffers ?? status.alarms?.includes("CORRUPT"))
    return wait("The members' data differs, so no snapshot can be trusted", PATIENCE_MS.forAgreement);
  const member = sourceIn(status);
  if (!member) return wait(`The cluster has no member to take it from (${status.reason})`, PATIENCE_MS.forHealth);
  const { ending, recipients } = packingOf(cluster.spec.backup);
  const key = `${folderOf(destination, cluster)}/${status.clusterID}/${stampOf(now)}.db${ending}`;
  const message = `Saving a snapshot of ${member}.`;
  return {
    kind: "Start",
    status: {
      phase: "Running",
      message,
      member,
      startTime: timeOf(now),
      destination,
      key,
      recipients,
      retryTime: undefined,
    },
  };
}
