import { ANNOTATIONS, ordinalOf } from "../api/names.js";
import type { Answer, EtcdMember, Probe } from "../etcd/answers.js";
import { peerURL } from "./address.js";
import type { Claim, Facts, Pod } from "./facts.js";
import type { QuorumView } from "./quorum.js";

/** A member as Kubernetes and etcd show it at one moment. */
export interface MemberFacts {
  name: string;
  /** The `n` of its name. A member that quorate did not make has none. */
  ordinal?: number;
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

export const isOurs = (member: MemberFacts): boolean => member.ordinal !== undefined;
export const isLocked = (pod: Pod | undefined): boolean => pod?.annotations[ANNOTATIONS.lockedAt] !== undefined;
export const podHashIn = (pod: Pod | undefined): string | undefined => pod?.annotations[ANNOTATIONS.podHash];

/** Its Pod, unless that is being deleted. */
export const livePod = ({ pod }: MemberFacts): Pod | undefined => (pod?.deleteBy === undefined ? pod : undefined);

type Parts = Pick<MemberFacts, "name" | "ordinal" | "claim" | "pod" | "etcdMember">;

/**
 * The ways to tell that an entry of etcd's list is a member's, the surest first. What etcd says of a member that has
 * started outranks a claim's record, which anybody can edit. An address alone counts only until an ID is recorded:
 * if that ID is gone from the list, the member was removed, whoever has its address now.
 */
const MATCHES: ((parts: Parts, etcdMember: EtcdMember, hasURL: boolean) => boolean)[] = [
  ({ name }, etcdMember, hasURL) => hasURL && etcdMember.name === name,
  ({ claim }, { id }, hasURL) => hasURL && (claim?.memberID ?? id) === id,
  ({ name, claim }, etcdMember) => claim?.memberID === etcdMember.id && etcdMember.name === name,
  ({ name, claim }, etcdMember) => claim !== undefined && etcdMember.name === name,
  ({ claim }, { id }) => claim?.memberID === id,
];

function matchEtcdMembers({ cluster }: Facts, { etcdMembers }: QuorumView, ours: Parts[]): void {
  for (const matches of MATCHES) {
    for (const parts of ours.filter(({ etcdMember }) => !etcdMember)) {
      const url = peerURL(cluster, parts.name);
      const isFree = (etcdMember: EtcdMember): boolean => !ours.some((other) => other.etcdMember === etcdMember);
      parts.etcdMember = etcdMembers.find(
        (etcdMember) => matches(parts, etcdMember, etcdMember.peerURLs.includes(url)) && isFree(etcdMember),
      );
    }
  }
}

function answerOf(view: QuorumView, { claim, etcdMember }: Parts, probe?: Probe): Answer | undefined {
  if (probe?.kind !== "Answer" || probe.clusterID !== view.clusterID) return undefined;
  return probe.memberID === (etcdMember?.id ?? claim?.memberID) ? probe : undefined;
}

function standingOf(
  view: QuorumView,
  { etcdMember, claim }: Parts,
): Pick<MemberFacts, "isVoter" | "isLeader" | "isConnected"> {
  // With no list at all, a member whose volume may hold data is taken for a voter, even if its claim has lost its records.
  const mayHoldData = claim?.clusterID ?? (claim?.phase === "Bound" && !claim.memberID ? view.clusterID : undefined);
  if (!etcdMember) return { isVoter: view.etcdMembers.length === 0 && mayHoldData !== undefined, isLeader: false };
  const isLeader = etcdMember.id === view.leaderID;
  return { isVoter: !etcdMember.isLearner, isLeader, isConnected: view.connected?.includes(etcdMember.id) };
}

function factsOfMember(facts: Facts, view: QuorumView, parts: Parts): MemberFacts {
  const probe = parts.pod && facts.probes[parts.name];
  const answer = answerOf(view, parts, probe);
  const { name, ordinal, claim, pod, etcdMember } = parts;
  const { isVoter, isLeader, isConnected } = standingOf(view, parts);
  const isHealthy = isVoter && (ordinal === undefined ? isConnected : answer?.isLinearizable) === true;
  const hasStarted = Boolean(answer ?? claim?.clusterID ?? etcdMember?.name);
  return {
    name,
    ordinal,
    claim,
    pod,
    etcdMember,
    probe,
    answer,
    isVoter,
    isLeader,
    isConnected,
    isHealthy,
    hasStarted,
  };
}

/** The names that we gave out and that something still bears: a claim, a Pod, or an address in etcd's list. */
function ownNames({ cluster, storedState, claims, pods }: Facts, view: QuorumView): string[] {
  const hosts = view.etcdMembers.flatMap(({ peerURLs }) =>
    peerURLs.map((url) => ({ url, name: /\/\/([^.]+)/.exec(url)?.[1] ?? "" })),
  );
  const listed = hosts
    .filter(({ url, name }) => url === peerURL(cluster, name))
    .filter(({ name }) => (ordinalOf(cluster.name, name) ?? Infinity) < (storedState?.next ?? 0));
  return [...new Set([...claims, ...pods, ...listed].map(({ name }) => name))];
}

/** Joins claims, Pods and etcd's list into members: ours in the order of their names, then the unknown members. */
export function memberFactsOf(facts: Facts, view: QuorumView): MemberFacts[] {
  const ours = ownNames(facts, view)
    .map((name): Parts => {
      const claim = facts.claims.find((each) => each.name === name);
      const pod = facts.pods.find((each) => each.name === name);
      return { name, ordinal: ordinalOf(facts.cluster.name, name), claim, pod, etcdMember: undefined };
    })
    .filter(({ ordinal }) => ordinal !== undefined)
    .sort((a, b) => (a.ordinal ?? 0) - (b.ordinal ?? 0));
  matchEtcdMembers(facts, view, ours);
  const unknownMembers = view.etcdMembers
    .filter((etcdMember) => !ours.some((parts) => parts.etcdMember === etcdMember))
    .map((etcdMember): Parts => ({ name: `unknown-${etcdMember.id}`, etcdMember }));
  const isBystander = (parts: Parts): boolean =>
    view.hasQuorum && !parts.pod && isOfAnotherCluster(parts, view.clusterID);
  return [...ours.filter((parts) => !isBystander(parts)), ...unknownMembers].map((parts) =>
    factsOfMember(facts, view, parts),
  );
}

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
export const isOfAnotherCluster = ({ claim, etcdMember }: Parts, clusterID?: string): boolean =>
  !etcdMember && claim?.clusterID !== undefined && claim.clusterID !== clusterID;
