/** States in which the membership is left alone. */
import { livePod, type Member } from "../model/member.js";
import type { Observation } from "../model/observation.js";
import type { Step } from "../model/step.js";
import type { Course } from "./course.js";
import { recoveryOffer } from "./recovery.js";
import { mustKeepPod } from "./last-copy.js";

export function podDeletion(cluster: Observation): Step | undefined {
  const mayStop = (member: Member): boolean => cluster.cluster.deleting || !mustKeepPod(cluster, member);
  const running = [...cluster.retired, ...cluster.members].filter((member) => livePod(member) && mayStop(member));
  // The leader goes last, so that it does not hand over to a member that is about to stop.
  const member = running.find(({ isLeader }) => !isLeader) ?? running[0];
  return member && { kind: "DeletePod", member };
}

/** Pods that were copied along with the volumes are stopped, since they would dial the original's members. */
export function planConflict(cluster: Observation): Course | undefined {
  const { conflict, isCopy } = cluster;
  if (!conflict) return undefined;
  const offer = isCopy && recoveryOffer(cluster);
  return {
    activity: {
      topic: "Hold",
      reason: cluster.isMismatched ? "ClusterIDMismatch" : "PreCheckFailed",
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
  if (cluster.replicas > 0) return undefined;
  const left = cluster.members.filter(({ pod }) => pod).map(({ name }) => name);
  if (left.length === 0) {
    const lost = cluster.members.filter(({ isVoter, loss }) => isVoter && loss);
    const losses = lost.map(({ name, loss }) => ` ${name} is lost: ${loss}.`).join("");
    const isAnyKept = cluster.members.some(({ claim }) => claim?.deleting === false);
    const message = `replicas is 0. ${isAnyKept ? "The volumes are kept." : "There is no volume."}${losses}`;
    return { activity: { topic: "Hold", reason: "Stopped", message } };
  }
  return {
    activity: { topic: "Hold", reason: "Stopping", message: `Stopping ${left.join(", ")}.` },
    step: podDeletion(cluster),
  };
}

export function lockoutOf({ members }: Observation): Course | undefined {
  const words = members.find(({ answer }) => answer?.lockout)?.answer?.lockout;
  const message = `quorate is locked out of etcd, and can neither repair, scale nor back up the cluster: ${words}.`;
  return words ? { activity: { topic: "Hold", reason: "LockedOut", message } } : undefined;
}
