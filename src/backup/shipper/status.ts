import { isDeepStrictEqual } from "node:util";
import type { Recoverable } from "../../api/shipping.js";
import { minorOf } from "../../api/version.js";
import { fails, type Verdict } from "../../cluster/conditions.js";
import type { Observation } from "../../cluster/observation.js";
import { packingOf } from "../choice.js";
import type { Backup } from "../schedule.js";
import { isOpenGap, settingsDigest, versionToRestore, type ShippingFacts } from "./plan.js";

declare module "../../cluster/observation.js" {
  interface Observation {
    shipping?: ShippingFacts;
  }
}

/** A change of the leader, or a new Pod, takes less. */
const PASSING_MS = 30_000;

const factsOf = ({ shipping, clusterID }: Observation): ShippingFacts =>
  (shipping?.clusterID === clusterID && shipping) || {};

export function shippingTroubleOf(observed: Observation): Verdict | undefined {
  const { trouble, lostRevision, lostBecause, needsSnapshot } = factsOf(observed);
  if (trouble && observed.now - trouble.since > PASSING_MS)
    return fails(
      "ShippingFailed",
      `Changes are not being shipped: ${trouble.message}. It is tried again until it works.`,
    );
  if (!needsSnapshot || !isOpenGap({ lostRevision }, observed.backups ?? [])) return undefined;
  const message = `The continuous backup has a gap, because ${lostBecause}. No later moment can be restored until a new snapshot is in.`;
  return fails("HistoryGap", message);
}

/** Whether a backup is still there, and would be taken as a base under today's spec. */
function isBase({ cluster, spec }: Observation, { status }: Backup): boolean {
  return (
    status?.phase === "Succeeded" &&
    isDeepStrictEqual(status.destination, spec.backup?.destination) &&
    String(status.recipients) === String(packingOf(spec.backup).recipients) &&
    minorOf(status.version ?? "3.0") <= minorOf(versionToRestore(cluster))
  );
}

/** While the shipper says nothing of today's spec, the last window stands if the backup that it begins with does. */
export function windowOf(observed: Observation): Recoverable | undefined {
  const { cluster, clusterID, backups = [], spec } = observed;
  const { window, version, settings } = factsOf(observed);
  if (!spec.backup?.continuous.enabled) return undefined;
  if (version && minorOf(version) === minorOf(versionToRestore(cluster)) && settings === settingsDigest(cluster))
    return window;
  const last = cluster.lastStatus?.clusterID === clusterID ? cluster.lastStatus?.backup : undefined;
  const from = Date.parse(last?.recoverableFrom ?? "");
  // A backup's start time is rounded up to the second.
  const isFirst = ({ status }: Backup): boolean =>
    Date.parse(status?.startTime ?? "") - 1000 <= from && from <= Date.parse(status?.completionTime ?? "");
  return backups.some((backup) => isFirst(backup) && isBase(observed, backup)) ? last : undefined;
}
