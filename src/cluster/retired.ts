/**
 * Separates out the PVCs that belong to no current member and get no Pod: those from before a recovery (retired), those
 * with foreign data (kept), and those that an EtcdRestore is filling (staged).
 */
import { ordinalOf } from "../api/names.js";
import type { StoredState } from "../api/stored-state.js";
import { defaultAddress } from "../member/facts/address.js";
import { NEW_CLOCKS } from "../member/facts/clocks.js";
import type { Member } from "../member/facts/member.js";
import type { Claim, Facts } from "./facts.js";

/** The latest recovery. PVCs are annotated from the highest ordinal down, so one annotation describes all of it. */
export function recoveryOf({ cluster, storedState, claims, pods, probes }: Facts): StoredState["recovery"] {
  const ordinal = ({ name }: Claim): number => ordinalOf(cluster.name, name) ?? 0;
  const isRestoredFor = (claim: Claim, old: Claim): boolean =>
    claim.restore !== undefined && (!claim.restoredBy || old.retired === claim.name);
  const isOfNewCluster = (claim: Claim, old: Claim): boolean =>
    !claim.foreignData && ![undefined, old.clusterID ?? storedState?.clusterID].includes(claim.clusterID);
  // Anybody can set the annotation, so it counts only if a requested recovery or restore has created a newer PVC.
  const isGenuine = (old: Claim): boolean => {
    const probe = probes[old.name];
    const hasQuorum = probe?.kind === "Answer" && probe.isLinearizable;
    // A recovery stops the old members long before a new one has a cluster ID.
    const isStillRunning = hasQuorum && pods.some(({ name, deleteBy }) => name === old.name && !deleteBy);
    const isSuccessor = (claim: Claim): boolean =>
      ordinal(claim) > ordinal(old) && (isRestoredFor(claim, old) || (!isStillRunning && isOfNewCluster(claim, old)));
    // A recovery annotates every PVC except those that are kept for their foreign data.
    const wasSkipped = (claim: Claim): boolean =>
      ordinal(claim) > ordinal(old) &&
      !claim.retired &&
      !claim.isKept &&
      claim.clusterID !== undefined &&
      claim.clusterID === old.clusterID;
    return !claims.some(wasSkipped) && claims.some(isSuccessor);
  };
  const annotated = claims.flatMap((claim) =>
    claim.retired && isGenuine(claim) ? [{ from: claim.retired, below: ordinal(claim) + 1 }] : [],
  );
  return [...(storedState?.recovery ? [storedState.recovery] : []), ...annotated].sort((a, b) => b.below - a.below)[0];
}

const keptPVCs = ({ claims, pods }: Facts): Claim[] =>
  claims.filter(({ name, isKept, foreignData }) => isKept && foreignData && !pods.some((pod) => pod.name === name));

/** An EtcdRestore's PVC is staged while it is being filled, and until the cluster that it replaces is retired. */
function stagedPVCs({ claims, storedState }: Facts): Claim[] {
  const isReplaced = (clusterID: string): boolean =>
    storedState
      ? storedState.clusterID === clusterID
      : claims.some((old) => old.clusterID === clusterID && !old.retired);
  const hasTakenOver = ({ name, clusterID }: Claim): boolean =>
    clusterID !== undefined || claims.some(({ retired }) => retired === name);
  const isWaiting = ({ restore, restoredBy }: Claim): boolean =>
    restoredBy !== undefined && (restore === "Pending" || isReplaced(restoredBy.clusterID));
  return claims.filter((claim) => isWaiting(claim) && !hasTakenOver(claim));
}

const NOT_IN_CLUSTER = {
  state: "Leaving",
  isVoter: false,
  isLeader: false,
  isHealthy: false,
  clocks: NEW_CLOCKS,
} as const;

/**
 * Removes the kept, staged and retired PVCs from the facts. The last two are returned as members outside the cluster.
 */
export function setAside(all: Facts): { facts: Facts; retired: Member[]; staged: Member[]; kept: Claim[] } {
  const ordinal = (name: string): number => ordinalOf(all.cluster.name, name) ?? Infinity;
  const findPVC = (name: string): Claim | undefined => all.claims.find((claim) => claim.name === name);
  const outsideMember = (name: string, hasStarted: boolean): Member => ({
    name,
    owner: { kind: "Local", ordinal: ordinal(name) },
    address: defaultAddress(all.cluster, name),
    claim: findPVC(name),
    foreignData: findPVC(name)?.foreignData,
    pod: all.pods.find((pod) => pod.name === name),
    probe: all.probes[name],
    hasStarted,
    ...NOT_IN_CLUSTER,
  });
  const kept = keptPVCs(all);
  const stagedClaims = stagedPVCs(all).filter((claim) => !kept.includes(claim));
  const staged = stagedClaims.map(({ name }) => outsideMember(name, false));
  const excluded = [...kept, ...stagedClaims];
  const facts = excluded.length > 0 ? { ...all, claims: all.claims.filter((claim) => !excluded.includes(claim)) } : all;
  const recovery = recoveryOf(all);
  if (!recovery) return { facts, retired: [], staged, kept };
  const isPresent = ({ name }: { name: string }): boolean => ordinal(name) >= recovery.below;
  const names = [...facts.claims, ...facts.pods].filter((part) => !isPresent(part)).map(({ name }) => name);
  const retired = [...new Set(names)].sort((a, b) => ordinal(b) - ordinal(a)).map((name) => outsideMember(name, true));
  const present = {
    ...facts,
    claims: facts.claims.filter(isPresent),
    pods: facts.pods.filter(isPresent),
    probes: Object.fromEntries(Object.entries(facts.probes).filter(([name]) => isPresent({ name }))),
  };
  return { facts: present, retired, staged, kept };
}
