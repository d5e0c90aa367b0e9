import type { Recoverable } from "../../../api/shipping.js";
import { minorVersion } from "../../../api/version.js";
import { conditionFalse, type Verdict } from "../../../cluster/conditions.js";
import type { Observation } from "../../../cluster/observation.js";
import type { Backup, ShippingFacts } from "../facts.js";
import { isBase, isOpenGap, settingsDigest, versionToRestore } from "./plan.js";

/** Shorter problems are not reported. A leader change or a new Pod takes less than this. */
const TRANSIENT_MS = 30_000;

const currentShipping = ({ shipping, clusterID }: Observation): ShippingFacts =>
  (shipping?.clusterID === clusterID && shipping) || {};

export function shippingProblem(observed: Observation): Verdict | undefined {
  const { trouble, lostRevision, lostBecause, needsSnapshot } = currentShipping(observed);
  if (trouble && observed.now - trouble.since > TRANSIENT_MS)
    return conditionFalse(
      "ShippingFailed",
      `Changes are not being shipped: ${trouble.message}. The shipper retries until it succeeds.`,
    );
  if (!needsSnapshot || !isOpenGap({ lostRevision }, observed.backups ?? [])) return undefined;
  const message = `The continuous backup has a gap, because ${lostBecause}. No later moment can be restored until a new snapshot has been taken.`;
  return conditionFalse("HistoryGap", message);
}

export function lacksBase(observed: Observation): boolean {
  const { needsSnapshot = false, window } = currentShipping(observed);
  return needsSnapshot && !window;
}

/**
 * Until the shipper reports on the current spec, the last window is kept, provided that its first backup is still
 * usable.
 */
export function recoverableWindow(observed: Observation): Recoverable | undefined {
  const { cluster, clusterID, backups = [], spec } = observed;
  const { window, version, settings } = currentShipping(observed);
  if (!spec.backup?.continuous.enabled) return undefined;
  if (
    version &&
    minorVersion(version) === minorVersion(versionToRestore(cluster)) &&
    settings === settingsDigest(cluster)
  )
    return window;
  const last = cluster.lastStatus?.clusterID === clusterID ? cluster.lastStatus?.backup : undefined;
  const from = Date.parse(last?.recoverableFrom ?? "");
  // A backup's start time is rounded up to the second.
  const isFirst = ({ status }: Backup): boolean =>
    Date.parse(status?.startTime ?? "") - 1000 <= from && from <= Date.parse(status?.completionTime ?? "");
  return backups.some((backup) => isFirst(backup) && isBase(cluster, backup)) ? last : undefined;
}
