import { ANNOTATIONS, ordinalOf } from "../../api/names.js";
import type { StoredState } from "../../api/stored-state.js";
import type { Claim, Facts, Pod } from "../../cluster/facts.js";
import type { QuorumView } from "../../cluster/quorum.js";
import { rivalMembers } from "../../cluster/rivals.js";
import { adoptionOf } from "../../cluster/source.js";
import type { Answer, EtcdMember, Probe } from "../../etcd/answers.js";
import { isPeerURLOf, peerSchemeOf, peerURL, peerURLAt } from "./address.js";

/** A member as Kubernetes and etcd show it at one moment. */
export interface MemberFacts {
  name: string;
  /** The `n` of its name. A member that quorate did not make has none. */
  ordinal?: number;
  /** Whether it is a member of the cluster that is being adopted. */
  isSource?: boolean;
  /** The address of its Service, while that is in its peer URL or is about to be. */
  peerIP?: string;
  claim?: Claim;
  pod?: Pod;
  probe?: Probe;
  etcdMember?: EtcdMember;
  /** The peer URL that etcd should list for it now. */
  peerURL: string;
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
export const hasNoRoom = ({ pod }: MemberFacts): boolean => pod?.unschedulable !== undefined;
export const podHashIn = (pod: Pod | undefined): string | undefined => pod?.annotations[ANNOTATIONS.podHash];

/** How long after its deadline a Pod is taken to be on a node whose kubelet is dead. */
export const OVERDUE_MS = 10_000;

/** Its Pod, unless that is being deleted. */
export const livePod = ({ pod }: { pod?: Pod }): Pod | undefined => (pod?.deleteBy === undefined ? pod : undefined);

/** Whether deleting its Pod is enough to move its clients, as its preStop hook gives them time. An earlier release's Pod has none. */
export const drainsItself = ({ isHealthy, pod }: MemberFacts): boolean => isHealthy && pod?.hasPreStopSleep === true;

type Parts = Pick<MemberFacts, "name" | "ordinal" | "isSource" | "claim" | "pod" | "etcdMember">;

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

const leadsTo = (ip: string | undefined, url: string): boolean =>
  ip !== undefined && (url === peerURLAt(ip, "https") || url === peerURLAt(ip, "http"));

function matchEtcdMembers({ cluster, clusterIPs }: Facts, { etcdMembers }: QuorumView, ours: Parts[]): void {
  for (const matches of MATCHES) {
    for (const parts of ours.filter(({ etcdMember }) => !etcdMember)) {
      const isOwn = (url: string): boolean =>
        isPeerURLOf(cluster, parts.name, url) || leadsTo(clusterIPs?.[parts.name], url);
      const isFree = (etcdMember: EtcdMember): boolean => !ours.some((other) => other.etcdMember === etcdMember);
      parts.etcdMember = etcdMembers.find(
        (etcdMember) => matches(parts, etcdMember, etcdMember.peerURLs.some(isOwn)) && isFree(etcdMember),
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

/** The scheme follows the member's Pod, so a new one is listed only once the process on the old one is gone. */
function addressOf(
  { cluster, clusterIPs }: Facts,
  storedState: StoredState,
  parts: Parts,
): Pick<MemberFacts, "peerURL" | "peerIP"> {
  const scheme = livePod(parts)?.schemes?.peer ?? peerSchemeOf({ cluster, storedState }, parts);
  const byName = peerURL(cluster, parts.name, scheme);
  const [listed = byName] = parts.etcdMember?.peerURLs ?? [];
  const ip = clusterIPs?.[parts.name];
  if (adoptionOf({ storedState })?.source.peerAddress === "ClusterIP")
    return { peerURL: ip ? peerURLAt(ip, scheme) : listed, peerIP: ip };
  return { peerURL: byName, peerIP: leadsTo(ip, listed) ? ip : undefined };
}

function probeOf({ probes }: Facts, { name, pod, isSource, etcdMember }: Parts): Probe | undefined {
  if (!isSource) return pod && probes[name];
  const answer = Object.values(probes).find((probe) => probe.kind === "Answer" && probe.memberID === etcdMember?.id);
  return answer ?? probes[etcdMember?.clientURLs?.[0] ?? ""];
}

function factsOfMember(facts: Facts, view: QuorumView, storedState: StoredState, parts: Parts): MemberFacts {
  const probe = probeOf(facts, parts);
  const answer = answerOf(view, parts, probe);
  const { name, ordinal, isSource, claim, pod, etcdMember } = parts;
  const { isVoter, isLeader, isConnected } = standingOf(view, parts);
  const { peerURL, peerIP } = addressOf(facts, storedState, parts);
  const isHealthy = isVoter && (ordinal === undefined && !answer ? isConnected : answer?.isLinearizable) === true;
  const hasStarted = Boolean(answer ?? claim?.clusterID ?? etcdMember?.name);
  return {
    name,
    ordinal,
    isSource,
    claim,
    pod,
    etcdMember,
    peerURL,
    peerIP,
    probe,
    answer,
    isVoter,
    isLeader,
    isConnected,
    isHealthy,
    hasStarted,
  };
}

const unknownMember = (etcdMember: EtcdMember): Parts => ({ name: `unknown-${etcdMember.id}`, etcdMember });

/** During an adoption, it is the source's unless it could be a learner or a member that we have lost track of. */
function otherMember({ cluster }: Facts, view: QuorumView, storedState: StoredState, etcdMember: EtcdMember): Parts {
  const { id, name, isLearner } = etcdMember;
  const mayBeOurs = name ? ordinalOf(cluster.name, name) !== undefined : isLearner;
  if (mayBeOurs || !adoptionOf({ storedState })) return unknownMember(etcdMember);
  const isUnique = name && view.etcdMembers.filter((other) => other.name === name).length === 1;
  return { name: isUnique ? name : `source-${id}`, isSource: true, etcdMember };
}

/** The names that we gave out and that something still bears: a claim, a Pod, or an address in etcd's list. */
function ownNames({ cluster, storedState, claims, pods }: Facts, view: QuorumView): string[] {
  const hosts = view.etcdMembers.flatMap(({ peerURLs }) =>
    peerURLs.map((url) => ({ url, name: /\/\/([^.]+)/.exec(url)?.[1] ?? "" })),
  );
  const listed = hosts
    .filter(({ url, name }) => isPeerURLOf(cluster, name, url))
    .filter(({ name }) => (ordinalOf(cluster.name, name) ?? Infinity) < (storedState?.next ?? 0));
  return [...new Set([...claims, ...pods, ...listed].map(({ name }) => name))];
}

/** Joins claims, Pods and etcd's list into members: ours in the order of their names, then the others. */
export function memberFactsOf(facts: Facts, view: QuorumView, storedState: StoredState): MemberFacts[] {
  const ours = ownNames(facts, view)
    .map((name): Parts => {
      const claim = facts.claims.find((each) => each.name === name);
      const pod = facts.pods.find((each) => each.name === name);
      return { name, ordinal: ordinalOf(facts.cluster.name, name), claim, pod, etcdMember: undefined };
    })
    .filter(({ ordinal }) => ordinal !== undefined)
    .sort((a, b) => (a.ordinal ?? 0) - (b.ordinal ?? 0));
  const rivals = rivalMembers({ cluster: facts.cluster, storedState }, view.etcdMembers);
  matchEtcdMembers(facts, { ...view, etcdMembers: view.etcdMembers.filter((each) => !rivals.includes(each)) }, ours);
  const others = view.etcdMembers
    .filter((etcdMember) => !ours.some((parts) => parts.etcdMember === etcdMember))
    .map((etcdMember) =>
      rivals.includes(etcdMember) ? unknownMember(etcdMember) : otherMember(facts, view, storedState, etcdMember),
    );
  const isBystander = (parts: Parts): boolean =>
    view.hasQuorum && !parts.pod && isOfAnotherCluster(parts, view.clusterID);
  return [...ours.filter((parts) => !isBystander(parts)), ...others].map((parts) =>
    factsOfMember(facts, view, storedState, parts),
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
