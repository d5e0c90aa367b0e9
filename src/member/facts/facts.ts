import { Address } from "../../api/address.js";
import { ANNOTATIONS } from "../../api/names.js";
import type { Claim, Pod } from "../../cluster/facts.js";
import type { Answer, EtcdMember, Probe } from "../../etcd/answers.js";
import type { Owner } from "./owner.js";

/** A member as Kubernetes and etcd show it at one moment. */
export interface MemberFacts {
  name: string;
  owner: Owner;
  /** The URLs that etcd should list for it now. */
  address: Address;
  /** The address of its Service, while that is in its peer URL or is about to be. */
  peerIP?: string;
  claim?: Claim;
  pod?: Pod;
  probe?: Probe;
  etcdMember?: EtcdMember;
  /** Its probe, if that was answered by this very member. */
  answer?: Answer;
  isVoter: boolean;
  isLeader: boolean;
  /** Whether the leader has a connection to it; undefined if the leader was not asked. */
  isConnected?: boolean;
  /** A voter that just read through a quorum. Of an unknown member we know only that the leader hears from it. */
  isHealthy: boolean;
  hasStarted: boolean;
}

export const isLocked = (pod: Pod | undefined): boolean => pod?.annotations[ANNOTATIONS.lockedAt] !== undefined;
export const hasNoRoom = ({ pod }: MemberFacts): boolean => pod?.unschedulable !== undefined;
export const podHashIn = (pod: Pod | undefined): string | undefined => pod?.annotations[ANNOTATIONS.podHash];

/** How long after its deadline a Pod is taken to be on a node whose kubelet is dead. */
export const OVERDUE_MS = 10_000;

/** Its Pod, unless that is being deleted. */
export const livePod = ({ pod }: { pod?: Pod }): Pod | undefined => (pod?.deleteBy === undefined ? pod : undefined);

/** Whether deleting its Pod is enough to move its clients, as its preStop hook gives them time. An earlier release's Pod has none. */
export const drainsItself = ({ isHealthy, pod }: MemberFacts): boolean => isHealthy && pod?.hasPreStopSleep === true;

/** Its claim is being deleted, and Kubernetes keeps the volume only until this Pod is gone. */
export const isKeptByPod = (member: MemberFacts): boolean =>
  member.claim?.deleting === true && Boolean(livePod(member));

/** The kubelet finds it ready and the operator reaches its Pod, and yet it answers nothing on its client port. */
export function refusesClients(member: MemberFacts): boolean {
  const { probe } = member;
  const isReached = probe?.kind === "Refusal" || (probe?.kind === "Silence" && probe.storedRevision !== undefined);
  return isReached && livePod(member)?.ready === true;
}

/** By its claim's record, and etcd's list does not say otherwise. */
export const isOfAnotherCluster = (
  { claim, etcdMember }: Pick<MemberFacts, "claim" | "etcdMember">,
  clusterID?: string,
): boolean => !etcdMember && claim?.clusterID !== undefined && claim.clusterID !== clusterID;
