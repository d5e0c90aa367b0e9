/** Whether a new member is wanted, and on which revision. */
import type { Observation } from "../model/observation.js";
import type { Revision } from "../model/revision.js";
import { isDowngrade, needsCanary, outgoingOf, votersOf } from "../model/roster.js";

export const shortfallOf = (cluster: Observation): number => cluster.cluster.spec.replicas - votersOf(cluster).length;

/** A gap is filled on the good revision, without waiting for a canary, unless that is the one that cannot join. */
function revisionForGap(cluster: Observation): Revision | undefined {
  const { good, target, ledger } = cluster;
  // The newer minor can join whichever the cluster version is by then.
  if (isDowngrade(cluster)) return good;
  return needsCanary(cluster) && ledger.failedJoin?.revision !== good?.name ? good : target;
}

export function demandOf(cluster: Observation): Revision | undefined {
  const shortfall = shortfallOf(cluster);
  if (shortfall > 0) return revisionForGap(cluster);
  if (shortfall < 0) return undefined;
  if (needsCanary(cluster)) return cluster.target;
  return outgoingOf(cluster).length > 0 ? revisionForGap(cluster) : undefined;
}
