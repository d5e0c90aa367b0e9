import { ANNOTATIONS } from "../api/names.js";
import type { Failure } from "../api/reasons.js";
import { peerURL } from "./address.js";
import type { Cluster, Exit, Pod } from "./facts.js";
import { NO_PEER_ANSWERED } from "./last-words.js";
import { livePod, type Sighting } from "./member.js";

export interface Cause {
  reason: Failure;
  /** In the words of whoever refused. */
  words: string;
}

/** How long a running member may be without a connection to the leader before that is a finding. */
const CONNECT_GRACE_MS = 7000;
const PULL_FAILURES = [
  "ErrImagePull",
  "ImagePullBackOff",
  "InvalidImageName",
  "ErrImageNeverPull",
  "ImageInspectError",
];
const START_FAILURES = ["CreateContainerConfigError", "CreateContainerError", "RunContainerError"];
/** Events for what a Pod's status does not show. Others come ahead of that status, and would be misread. */
const HINDRANCES: Partial<Record<string, Failure>> = {
  FailedMount: "VolumeUnbound",
  FailedAttachVolume: "VolumeUnbound",
  FailedCreatePodSandBox: "MemberCrashing",
};
/** The container ended with its node, not by its own fault. */
const NOT_A_CRASH = ["Unknown", "ContainerStatusUnknown"];

export interface Surroundings {
  cluster: Cluster;
  now: number;
  clusterID?: string;
}

function beforeStart({ claim }: Sighting, pod: Pod): Cause | undefined {
  const { waiting } = pod.container;
  const isUnbound = claim?.phase === "Pending";
  if (isUnbound && claim.warning) return { reason: "VolumeUnbound", words: `Kubernetes says: ${claim.warning}` };
  if (pod.unschedulable) {
    const reason = /unbound immediate|persistent volumes? to bind|storageclass|binding volumes/i.test(pod.unschedulable)
      ? "VolumeUnbound"
      : "Unschedulable";
    return { reason, words: `the scheduler says: ${pod.unschedulable}` };
  }
  return waiting && fromKubelet(pod, waiting);
}

function fromKubelet({ event }: Pod, { reason, message }: { reason: string; message: string }): Cause | undefined {
  // The kubelet alternates between the error and a back-off that quotes it.
  const words = `the kubelet says: ${message.replace(/^Back-off pulling image "[^"]*": \w+: /, "")}`;
  if (PULL_FAILURES.includes(reason)) return { reason: "ImagePullFailed", words };
  if (START_FAILURES.includes(reason)) return { reason: "MemberCrashing", words };
  const hindrance = HINDRANCES[event?.reason ?? ""];
  return hindrance && { reason: hindrance, words: `the kubelet says: ${event?.message}` };
}

function fromExit(member: Sighting, { code, reason, words }: Exit): Cause | undefined {
  if (NOT_A_CRASH.includes(reason)) return undefined;
  if (reason === "OOMKilled") {
    const limit = member.pod?.memoryLimit;
    return {
      reason: "MemberCrashing",
      words: `it ran out of memory (OOMKilled) at ${limit ? `its limit of ${limit}` : "no limit of its own"}`,
    };
  }
  if (words.includes(NO_PEER_ANSWERED) && !member.hasStarted) {
    return { reason: /x509|tls: /.test(words) ? "PeerTLSRejected" : "PeerUnreachable", words: `etcd says: ${words}` };
  }
  if (words.includes("no space left on device")) {
    return { reason: "VolumeFull", words: `its volume is full, so raise spec.storage.size; etcd says: ${words}` };
  }
  const isMismatch = /cluster ID mismatch/i.test(words);
  // A killed process has no last words, only whatever it logged last.
  const said = code === 137 || words === "" ? "" : `: ${words}`;
  return { reason: isMismatch ? "ClusterIDMismatch" : "MemberCrashing", words: `etcd exited with code ${code}${said}` };
}

function whileRunning(
  member: Sighting,
  { container }: Pod,
  { cluster, now, clusterID }: Surroundings,
): Cause | undefined {
  const { probe } = member;
  if (probe?.kind === "Answer" && clusterID && probe.clusterID !== clusterID) {
    return {
      reason: "ClusterIDMismatch",
      words: `it answers for cluster ${probe.clusterID}, and ours is ${clusterID}`,
    };
  }
  const isLoading = member.hasStarted && !container.started;
  const hadTime = now - (container.runningSince ?? now) > CONNECT_GRACE_MS;
  if (member.isConnected !== false || isLoading || !hadTime) return undefined;
  return { reason: "PeerUnreachable", words: `the leader has no connection to ${peerURL(cluster, member.name)}` };
}

/** Why a member is not up, if the scheduler, the kubelet or etcd has said so. */
export function diagnose(member: Sighting, surroundings: Surroundings): Cause | undefined {
  const pod = livePod(member);
  if (!pod || member.isHealthy) return undefined;
  // The kubelet reports late: a member that answers is past whatever its Pod still shows.
  if (member.probe?.kind === "Answer" || pod.container.runningSince) return whileRunning(member, pod, surroundings);
  const { exit } = pod.container;
  return beforeStart(member, pod) ?? (exit && fromExit(member, exit));
}

function lossOnVolume(pod: Pod | undefined): string | undefined {
  const exit = pod?.container.exit;
  if (!exit) return undefined;
  if (exit.isDamage) return `its data is damaged; etcd says: ${exit.words}`;
  // A joiner behind a firewall says the same words, so they are proof only from a run that began under the seal.
  const sealedAt = Date.parse(pod.annotations[ANNOTATIONS.sealedAt] ?? "");
  return exit.words.includes(NO_PEER_ANSWERED) && exit.at >= sealedAt ? "its volume is empty" : undefined;
}

/** Proof that the data of one of our members is gone. */
export function lossOf(member: Sighting): string | undefined {
  const { claim, pod } = member;
  if (member.answer || member.isConnected) return undefined;
  if (!claim) return livePod(member) ? undefined : "its volume claim is gone";
  if (claim.deleting && !pod?.container.runningSince) return "its volume claim was deleted";
  if (claim.phase === "Lost") return "its volume was deleted";
  return member.hasStarted ? lossOnVolume(pod) : undefined;
}
