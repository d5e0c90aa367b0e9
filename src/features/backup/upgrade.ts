/** `beforeUpgrade`: a rollout to another minor version waits for a backup that was taken for it. */
import { formatTime } from "../../api/time.js";
import { minorVersion } from "../../api/version.js";
import type { Observation } from "../../cluster/observation.js";
import type { SafeStep } from "../../plan/step.js";
import { fileStamp } from "./choice.js";
import type { Backup } from "./facts.js";
import { FOR_UPGRADE, isFinished } from "./schedule.js";

/** How long a backup counts as fresh. It is long because a rollout can also wait for its turn, or for approval. */
const FRESH_MS = 3_600_000;
const RETRY_MS = 300_000;

const upgradePurpose = ({ cluster }: Observation): string => `${FOR_UPGRADE}${cluster.generation}`;

function isDue({ spec, desired, current, storedState, clusterID }: Observation): boolean {
  if (!spec.backup?.beforeUpgrade || !desired || !current || !clusterID) return false;
  return (
    minorVersion(desired.template.version) !== minorVersion(current.template.version) &&
    storedState.rollout?.revision !== desired.name
  );
}

/** Returns the first backup that was taken for this spec and all later ones, including those that a user created. */
function sinceRequest(observed: Observation, backups: Backup[]): Backup[] {
  const first = backups.findIndex(
    ({ madeFor, createdAt }) => madeFor === upgradePurpose(observed) && createdAt >= observed.cluster.createdAt,
  );
  return first < 0 ? [] : backups.slice(first);
}

const isFresh = ({ now, clusterID }: Observation, { status }: Backup): boolean =>
  status?.phase === "Succeeded" &&
  status.key?.includes(`/${clusterID}/`) === true &&
  now - Date.parse(status.completionTime ?? "") < FRESH_MS;

const nextAttemptTime = ({ status }: Backup): number =>
  status?.phase === "Failed" ? Date.parse(status.completionTime ?? "") + RETRY_MS : 0;

/** Returns why the rollout may not begin yet. */
export function upgradeBlocker(observed: Observation, backups: Backup[]): string | undefined {
  const candidates = sinceRequest(observed, backups);
  if (!isDue(observed) || candidates.some((backup) => isFresh(observed, backup))) return undefined;
  const waits = "The rollout waits for a fresh backup, as spec.backup.beforeUpgrade says.";
  const last = candidates.at(-1);
  if (last?.status?.phase !== "Failed")
    return last && !isFinished(last) ? `${waits} ${last.name} is in progress.` : waits;
  return `${waits} ${last.name} failed: ${last.status.message} Another backup starts at ${formatTime(nextAttemptTime(last))}, or when the spec changes.`;
}

export function upgradeSteps(observed: Observation): SafeStep[] {
  const { rolloutHold, backups = [], isAccepted, hasQuorum, now, cluster } = observed;
  const last = sinceRequest(observed, backups).at(-1);
  if (!rolloutHold || !isAccepted || !hasQuorum || (last && (!isFinished(last) || now < nextAttemptTime(last))))
    return [];
  const name = `${cluster.name}-upgrade-${fileStamp(now).slice(0, 15).replace("T", "-")}`;
  return [{ kind: "CreateBackup", name, madeFor: upgradePurpose(observed) }];
}
