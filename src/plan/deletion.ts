/** `terminationPolicy: Delete`. */
import type { Observation } from "../model/observation.js";
import type { Step } from "../model/step.js";
import type { Course } from "./course.js";
import { podDeletion } from "./holds.js";
import { foreignRecordOf } from "./last-copy.js";
import type { Entry } from "./ledger-entry.js";

const hasNoClaim = ({ members, retired }: Observation): boolean => ![...members, ...retired].some(({ claim }) => claim);

/** A ledger without an owner was rebuilt, or is from a release that recorded none. */
const hasRunData = ({ cluster: { uid }, ledger, conflict }: Observation): boolean =>
  !conflict && (ledger.owner ?? uid) === uid;

/** An EtcdCluster that is applied over kept volumes becomes their owner once it has a quorum on them. */
export function noteOwner(cluster: Observation): Entry | undefined {
  const [{ uid }, { ledger, isAccepted, hasQuorum }] = [cluster.cluster, cluster];
  const isDue = isAccepted && ledger.owner !== uid && (hasQuorum || hasRunData(cluster) || hasNoClaim(cluster));
  return isDue ? { change: { owner: uid } } : undefined;
}

/** The finalizer is the record that the policy came with a spec that passed its checks. */
export function finalizerChore(cluster: Observation): Step[] {
  const { deleting, hasFinalizer, spec } = cluster.cluster;
  const isPresent = spec.terminationPolicy === "Delete";
  if (deleting || hasFinalizer === isPresent) return [];
  const isNew = !cluster.clusterID && hasNoClaim(cluster);
  const isAllowed = !isPresent || isNew || (cluster.isAccepted && hasRunData(cluster));
  return isAllowed ? [{ kind: "SetFinalizer", isPresent }] : [];
}

function whyKept(cluster: Observation): string | undefined {
  const { hasFinalizer, spec } = cluster.cluster;
  if (!hasFinalizer || spec.terminationPolicy !== "Delete") return "";
  if (cluster.isOrphaned) return ", as the deletion was asked to orphan them";
  return hasRunData(cluster) || (hasNoClaim(cluster) && !cluster.conflict)
    ? undefined
    : ", as this EtcdCluster has never run their data";
}

export function planDeletion(cluster: Observation): Course | undefined {
  const { deleting, hasFinalizer } = cluster.cluster;
  if (!deleting) return undefined;
  const deletion = (message: string, step?: Step): Course => ({
    activity: { topic: "Hold", reason: "Deleting", message },
    step,
  });
  const [why, release] = [whyKept(cluster), { kind: "SetFinalizer", isPresent: false } as const];
  if (why !== undefined) return deletion(`Volumes and Secrets are kept${why}.`, hasFinalizer ? release : undefined);

  const own = cluster.members.filter((member) => !foreignRecordOf(cluster, member));
  const claimed = [...own, ...cluster.retired].filter(({ claim }) => claim);
  const left = claimed.map(({ name }) => name).join(", ");
  const message = `Deleting volumes and Secrets.${left && ` Claims go once their Pods have: ${left}.`}`;
  const founder = cluster.seedJob && claimed.find(({ claim }) => claim?.seed);
  if (founder) return deletion(message, { kind: "DeleteSeedJob", member: founder });
  const member = claimed.find(({ claim }) => !claim?.deleting);
  if (member) return deletion(message, { kind: "DeleteClaim", member });
  if (claimed.length > 0) return deletion(message, podDeletion(cluster));
  // The ledger goes last: claims without it would be taken for a cluster to bring back.
  const next = cluster.drift.find(({ kind }) => kind !== "ConfigMap") ?? cluster.drift[0];
  return deletion(message, next ? { kind: "Mend", drift: next } : release);
}
