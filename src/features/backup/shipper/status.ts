import type { Recoverable } from "../../../api/shipping.js";
import { minorOf } from "../../../api/version.js";
import { fails, type Verdict } from "../../../cluster/conditions.js";
import type { Observation } from "../../../cluster/observation.js";
import type { Backup, ShippingFacts } from "../facts.js";
import { isBase, isOpenGap, settingsDigest, versionToRestore } from "./plan.js";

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

export function lacksBase(observed: Observation): boolean {
  const { needsSnapshot = false, window } = factsOf(observed);
  return needsSnapshot && !window;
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
  return backups.some((backup) => isFirst(backup) && isBase(cluster, backup)) ? last : undefined;
}
