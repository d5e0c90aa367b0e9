/** After a rotation or a new password, a restore would lock clients out and revive revoked credentials. */
import { isDeepStrictEqual } from "node:util";
import { backupNameAt } from "./choice.js";
import type { BackupStep, ObservedBackups } from "./model.js";
import { isFinished, isOff } from "./schedule.js";

const FOR_CREDENTIALS = "credentials/";
const RETRY_MS = 300_000;

/** A rotation has several stages, and gets one backup at its end. */
function mayBackUp({ cluster, backups }: ObservedBackups): boolean {
  if (!cluster || cluster.deleting || isOff(cluster) || !backups.every(isFinished)) return false;
  const isTrue = (type: string): boolean =>
    cluster.lastStatus?.conditions.some((each) => each.type === type && each.status === "True") === true;
  const isRotating = cluster.lastStatus?.conditions.some(({ reason }) => reason === "RotatingCA");
  return isTrue("Available") && !isRotating;
}

export function backUpNewCredentials(observed: ObservedBackups): BackupStep[] {
  const { cluster, backups, credentialsID, now } = observed;
  if (!cluster || !credentialsID || !mayBackUp(observed)) return [];
  const newest = backups.findLast(
    ({ status }) =>
      status?.phase === "Succeeded" &&
      status.key?.includes(`/${cluster.lastStatus?.clusterID}/`) &&
      isDeepStrictEqual(status.destination, cluster.spec.backup?.destination),
  );
  const madeFor = FOR_CREDENTIALS + credentialsID;
  if (!newest || newest.status?.credentialsID === credentialsID || newest.madeFor === madeFor) return [];
  const last = backups.findLast((backup) => backup.madeFor === madeFor)?.status;
  if (now < Date.parse(last?.completionTime ?? "") + RETRY_MS) return [];
  return [{ kind: "CreateBackup", name: backupNameAt(cluster.name, now), madeFor }];
}
