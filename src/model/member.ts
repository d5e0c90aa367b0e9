import { ANNOTATIONS, ordinalOf } from "../api/names.js";
import type { MemberState } from "../api/status.js";
import { peerURL } from "./address.js";
import type { Clocks } from "./clocks.js";
import type { Answer, Claim, Entry, Facts, Pod, Probe } from "./facts.js";
import type { Revision } from "./revision.js";
import type { View } from "./view.js";

/** A member as both worlds show it at one moment. */
export interface Sighting {
  name: string;
  /** The `n` of its name. A member that quorate did not make has none. */
  ordinal?: number;
  claim?: Claim;
  pod?: Pod;
  probe?: Probe;
  entry?: Entry;
  /** Its probe, if that was answered by this very member. */
  answer?: Answer;
  isVoter: boolean;
  isLeader: boolean;
  /** Whether the leader has a connection to it; undefined if the leader was not asked. */
  isConnected?: boolean;
  /** A voter that just read through a quorum. Of a stranger we know only that the leader hears from it. */
  isHealthy: boolean;
  hasStarted: boolean;
}

export interface Member extends Sighting {
  state: MemberState;
  revision?: Revision;
  /** Proof that its data is gone. */
  loss?: string;
  /** Whose data its volume holds in place of its own: as its process shows now, or else as its claim records. */
  foreignData?: string;
  clocks: Clocks;
}

export const isOurs = (member: Sighting): boolean => member.ordinal !== undefined;
export const isSealed = (pod: Pod | undefined): boolean => pod?.annotations[ANNOTATIONS.sealedAt] !== undefined;
export const podHashIn = (pod: Pod | undefined): string | undefined => pod?.annotations[ANNOTATIONS.podHash];

/** Its Pod, unless that is being deleted. */
export const livePod = ({ pod }: Sighting): Pod | undefined => (pod?.deleteBy === undefined ? pod : undefined);

type Parts = Pick<Sighting, "name" | "ordinal" | "claim" | "pod" | "entry">;

/**
 * The ways to tell that an entry of etcd's list is a member's, the surest first. What etcd says of a member that has
 * started outranks a claim's record, which anybody can edit. An address alone counts only until an ID is recorded:
 * if that ID is gone from the list, the member was removed, whoever has its address now.
 */
const MATCHES: ((parts: Parts, entry: Entry, hasURL: boolean) => boolean)[] = [
  ({ name }, entry, hasURL) => hasURL && entry.name === name,
  ({ claim }, { id }, hasURL) => hasURL && (claim?.memberID ?? id) === id,
  ({ name, claim }, entry) => claim?.memberID === entry.id && entry.name === name,
  ({ name, claim }, entry) => claim !== undefined && entry.name === name,
  ({ claim }, { id }) => claim?.memberID === id,
];

function matchEntries({ cluster }: Facts, { entries }: View, ours: Parts[]): void {
  for (const matches of MATCHES) {
    for (const parts of ours.filter(({ entry }) => !entry)) {
      const url = peerURL(cluster, parts.name);
      const isFree = (entry: Entry): boolean => !ours.some((other) => other.entry === entry);
      parts.entry = entries.find((entry) => matches(parts, entry, entry.peerURLs.includes(url)) && isFree(entry));
    }
  }
}

function answerOf(view: View, { claim, entry }: Parts, probe?: Probe): Answer | undefined {
  if (probe?.kind !== "Answer" || probe.clusterID !== view.clusterID) return undefined;
  return probe.memberID === (entry?.id ?? claim?.memberID) ? probe : undefined;
}

function standingOf(view: View, { entry, claim }: Parts): Pick<Sighting, "isVoter" | "isLeader" | "isConnected"> {
  // With no list at all, a member that has started is taken for a voter, for status alone.
  if (!entry) return { isVoter: view.entries.length === 0 && claim?.clusterID !== undefined, isLeader: false };
  const isLeader = entry.id === view.leaderID;
  return { isVoter: !entry.isLearner, isLeader, isConnected: view.connected?.includes(entry.id) };
}

function sight(facts: Facts, view: View, parts: Parts): Sighting {
  const probe = parts.pod && facts.probes[parts.name];
  const answer = answerOf(view, parts, probe);
  const { name, ordinal, claim, pod, entry } = parts;
  const { isVoter, isLeader, isConnected } = standingOf(view, parts);
  const isHealthy = isVoter && (ordinal === undefined ? isConnected : answer?.isLinearizable) === true;
  const hasStarted = Boolean(answer ?? claim?.clusterID ?? entry?.name);
  return { name, ordinal, claim, pod, entry, probe, answer, isVoter, isLeader, isConnected, isHealthy, hasStarted };
}

/** The names that we gave out and that something still bears: a claim, a Pod, or an address in etcd's list. */
function ownNames({ cluster, ledger, claims, pods }: Facts, view: View): string[] {
  const hosts = view.entries.flatMap(({ peerURLs }) =>
    peerURLs.map((url) => ({ url, name: /\/\/([^.]+)/.exec(url)?.[1] ?? "" })),
  );
  const listed = hosts
    .filter(({ url, name }) => url === peerURL(cluster, name))
    .filter(({ name }) => (ordinalOf(cluster.name, name) ?? Infinity) < (ledger?.next ?? 0));
  return [...new Set([...claims, ...pods, ...listed].map(({ name }) => name))];
}

/** Joins claims, Pods and etcd's list into members: ours in the order of their names, then the strangers. */
export function sightMembers(facts: Facts, view: View): Sighting[] {
  const ours = ownNames(facts, view)
    .map((name): Parts => {
      const claim = facts.claims.find((each) => each.name === name);
      const pod = facts.pods.find((each) => each.name === name);
      return { name, ordinal: ordinalOf(facts.cluster.name, name), claim, pod, entry: undefined };
    })
    .filter(({ ordinal }) => ordinal !== undefined)
    .sort((a, b) => (a.ordinal ?? 0) - (b.ordinal ?? 0));
  matchEntries(facts, view, ours);
  const strangers = view.entries
    .filter((entry) => !ours.some((parts) => parts.entry === entry))
    .map((entry): Parts => ({ name: `unknown-${entry.id}`, entry }));
  const isBystander = (parts: Parts): boolean =>
    view.hasQuorum && !parts.pod && isOfAnotherCluster(parts, view.clusterID);
  return [...ours.filter((parts) => !isBystander(parts)), ...strangers].map((parts) => sight(facts, view, parts));
}

/** Its claim is being deleted, and Kubernetes keeps the volume only until this Pod is gone. */
export const isKeptByPod = (member: Sighting): boolean => member.claim?.deleting === true && Boolean(livePod(member));

/** The kubelet finds it ready and the operator reaches its Pod, and yet it answers nothing on its client port. */
export function refusesClients(member: Sighting): boolean {
  const { probe } = member;
  const isReached = probe?.kind === "Refusal" || (probe?.kind === "Silence" && probe.storedRevision !== undefined);
  return isReached && livePod(member)?.ready === true;
}

/** By its claim's record, and etcd's list does not say otherwise. */
export const isOfAnotherCluster = ({ claim, entry }: Parts, clusterID?: string): boolean =>
  !entry && claim?.clusterID !== undefined && claim.clusterID !== clusterID;
