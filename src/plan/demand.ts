/** Whether a new member is wanted, and on which revision. */
import type { Observation } from "../model/observation.js";
import type { Revision } from "../model/revision.js";
import { isDowngrade, needsCanary, outgoingOf, votersOf } from "../model/roster.js";
import { hasAlarm, quotaOf } from "../model/space.js";
import { keptByPodsIn } from "../model/replicas.js";

export const shortfallOf = (cluster: Observation): number => cluster.replicas - votersOf(cluster).length;

/** A gap is filled on the good revision, without waiting for a canary, unless that is the one that cannot join. */
function revisionForGap(cluster: Observation): Revision | undefined {
  const { good, target, ledger } = cluster;
  // The newer minor can join whichever the cluster version is by then.
  if (isDowngrade(cluster)) return good;
  return needsCanary(cluster) && ledger.failedJoin?.revision !== good?.name ? good : target;
}

/** Nothing is defragmented during a join, so an extra member gives way, unless it brings a larger quota. */
function isOutOfSpace(cluster: Observation): boolean {
  const { good, target } = cluster;
  if (!good || !target || !hasAlarm(cluster, "NOSPACE")) return false;
  return quotaOf(cluster, target.template) <= quotaOf(cluster, good.template);
}

export function demandOf(cluster: Observation): Revision | undefined {
  const shortfall = shortfallOf(cluster);
  if (shortfall > 0) return revisionForGap(cluster);
  if (shortfall < 0) return undefined;
  // Data that only Pods keep is copied before all else, and not on trial.
  if (keptByPodsIn(cluster.members).length > 0) return revisionForGap(cluster);
  if (isOutOfSpace(cluster)) return undefined;
  if (needsCanary(cluster)) return cluster.target;
  return outgoingOf(cluster).length > 0 ? revisionForGap(cluster) : undefined;
}
