import type { RestoreWindow } from "../../api/backup.js";
import { fails, type Verdict } from "../../cluster/conditions.js";
import type { Observation } from "../../cluster/observation.js";
import { isOpenGap, type ShippingFacts } from "./plan.js";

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
  const { trouble, lostRevision, needsSnapshot } = factsOf(observed);
  if (trouble && observed.now - trouble.since > PASSING_MS)
    return fails(
      "ShippingFailed",
      `Changes are not being shipped: ${trouble.message}. It is tried again until it works.`,
    );
  if (!needsSnapshot || !isOpenGap({ lostRevision }, observed.backups ?? [])) return undefined;
  const message = `Changes up to revision ${lostRevision} were compacted before they were shipped, so no later moment can be restored until a new snapshot is in.`;
  return fails("HistoryGap", message);
}

/** While the shipper says nothing, the last window stands for as long as the backup that it begins with does. */
export function windowOf(observed: Observation): RestoreWindow | undefined {
  const { cluster, clusterID, backups = [], spec } = observed;
  const { window, listedAfter } = factsOf(observed);
  if (!spec.backup?.continuous.enabled) return undefined;
  if (listedAfter !== undefined)
    return (
      window && { recoverableFrom: window.from, recoverableUntil: window.until, recoverableRevision: window.revision }
    );
  const last = cluster.lastStatus?.clusterID === clusterID ? cluster.lastStatus?.backup : undefined;
  const from = Date.parse(last?.recoverableFrom ?? "");
  // A backup's start time is rounded up to the second.
  const isKept = backups.some(
    ({ status }) =>
      status?.phase === "Succeeded" &&
      Date.parse(status.startTime ?? "") - 1000 <= from &&
      from <= Date.parse(status.completionTime ?? ""),
  );
  return isKept ? last : undefined;
}
