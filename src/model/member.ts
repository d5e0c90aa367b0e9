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
  clocks: Clocks;
}

export const isOurs = (member: Sighting): boolean => member.ordinal !== undefined;
export const isSealed = (pod: Pod | undefined): boolean => pod?.annotations[ANNOTATIONS.sealedAt] !== undefined;
export const podHashIn = (pod: Pod | undefined): string | undefined => pod?.annotations[ANNOTATIONS.podHash];

/** Its Pod, unless that is being deleted. */
export const livePod = ({ pod }: Sighting): Pod | undefined => (pod?.deleteBy === undefined ? pod : undefined);

/** A recorded ID is final: if that is gone from the list, the member was removed, whoever has its address now. */
function entryOf({ cluster }: Facts, { entries }: View, name: string, claim?: Claim): Entry | undefined {
  if (claim?.memberID) return entries.find(({ id }) => id === claim.memberID);
  const byURL = entries.find(({ peerURLs }) => peerURLs.includes(peerURL(cluster, name)));
  return byURL ?? (claim && entries.find((entry) => entry.name === name));
}

type Parts = Pick<Sighting, "name" | "ordinal" | "claim" | "pod" | "entry">;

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
  const foreign = claims.filter(({ clusterID }) => clusterID && clusterID !== view.clusterID).map(({ name }) => name);
  return [...new Set([...claims, ...pods, ...listed].map(({ name }) => name))].filter(
    (name) => !foreign.includes(name),
  );
}

/** Joins claims, Pods and etcd's list into members: ours in the order of their names, then the strangers. */
export function sightMembers(facts: Facts, view: View): Sighting[] {
  const ours = ownNames(facts, view)
    .map((name): Parts => {
      const claim = facts.claims.find((each) => each.name === name);
      const pod = facts.pods.find((each) => each.name === name);
      return {
        name,
        ordinal: ordinalOf(facts.cluster.name, name),
        claim,
        pod,
        entry: entryOf(facts, view, name, claim),
      };
    })
    .filter(({ ordinal }) => ordinal !== undefined)
    .sort((a, b) => (a.ordinal ?? 0) - (b.ordinal ?? 0));
  // An entry belongs to one member: to the one that recorded its ID, if any did.
  for (const parts of ours) {
    const isTaken = ours.some((other) => other !== parts && other.claim?.memberID === parts.entry?.id);
    if (isTaken) parts.entry = undefined;
  }
  const strangers = view.entries
    .filter((entry) => !ours.some((parts) => parts.entry === entry))
    .map((entry): Parts => ({ name: `unknown-${entry.id}`, entry }));
  return [...ours, ...strangers].map((parts) => sight(facts, view, parts));
}
