/** States in which the membership is left alone. */
import { livePod } from "../model/member.js";
import type { Observation } from "../model/observation.js";
import type { Step } from "../model/step.js";
import type { Course } from "./course.js";
import { recoveryOffer } from "./recovery.js";

function podDeletion({ members, retired }: Observation): Step | undefined {
  // The leader goes last, so that it does not hand over to a member that is about to stop.
  const running = [...retired, ...members].filter(livePod);
  const member = running.find(({ isLeader }) => !isLeader) ?? running[0];
  return member && { kind: "DeletePod", member };
}

/** The ledger goes last: claims without it would be taken for a cluster to bring back. */
function dataDeletion(cluster: Observation): Step | undefined {
  const { drift, seedJob } = cluster;
  const members = [...cluster.members, ...cluster.retired];
  const founder = seedJob && members.find(({ claim }) => claim?.seed);
  if (founder) return { kind: "DeleteSeedJob", member: founder };
  const member = members.find(({ claim }) => claim && !claim.deleting);
  if (member) return { kind: "DeleteClaim", member };
  if (members.some(({ claim }) => claim)) return podDeletion(cluster);
  const next = drift.find(({ kind }) => kind !== "ConfigMap") ?? drift[0];
  return next ? { kind: "Mend", drift: next } : { kind: "SetFinalizer", isPresent: false };
}

export function planDeletion(cluster: Observation): Course | undefined {
  const { deleting, hasFinalizer, spec } = cluster.cluster;
  if (!deleting) return undefined;
  const activity = { topic: "Hold", reason: "Deleting", message: "Volumes and Secrets are kept." } as const;
  if (!hasFinalizer) return { activity };
  if (spec.terminationPolicy !== "Delete") return { activity, step: { kind: "SetFinalizer", isPresent: false } };
  const left = cluster.members.filter(({ claim }) => claim).map(({ name }) => name);
  const message = `Deleting volumes and Secrets.${left.length > 0 ? ` Claims go once their Pods have: ${left.join(", ")}.` : ""}`;
  return { activity: { ...activity, message }, step: dataDeletion(cluster) };
}

/** Pods that were copied along with the volumes are stopped, since they would dial the original's members. */
export function planConflict(cluster: Observation): Course | undefined {
  const { conflict, isCopy } = cluster;
  if (!conflict) return undefined;
  const offer = isCopy && recoveryOffer(cluster);
  return {
    activity: {
      topic: "Hold",
      reason: "PreCheckFailed",
      message: `${conflict}. Nothing is started.${offer ? ` ${offer}` : ""}`,
    },
    step: isCopy && !cluster.cluster.spec.paused ? podDeletion(cluster) : undefined,
  };
}

export function planPause({ cluster }: Observation): Course | undefined {
  const message = "spec.paused is true: quorate reports, and changes nothing.";
  return cluster.spec.paused ? { activity: { topic: "Hold", reason: "Paused", message } } : undefined;
}

/** Stopping changes no membership, so the same members wake up. */
export function planStop(cluster: Observation): Course | undefined {
  if (cluster.cluster.spec.replicas > 0) return undefined;
  const left = cluster.members.filter(({ pod }) => pod).map(({ name }) => name);
  if (left.length === 0) {
    return { activity: { topic: "Hold", reason: "Stopped", message: "replicas is 0. The volumes are kept." } };
  }
  return {
    activity: { topic: "Hold", reason: "Stopping", message: `Stopping ${left.join(", ")}.` },
    step: podDeletion(cluster),
  };
}
