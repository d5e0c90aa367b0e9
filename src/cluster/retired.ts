/** The claims from before a recovery, those with foreign data, and those that a restore fills. They get no Pod, and are no members. */
import { ordinalOf } from "../api/names.js";
import type { StoredState } from "../api/stored-state.js";
import { defaultAddress } from "../member/facts/address.js";
import { NEW_CLOCKS } from "../member/facts/clocks.js";
import type { Member } from "../member/facts/member.js";
import type { Claim, Facts } from "./facts.js";

/** The claims are annotated from the highest down, so one annotation is enough to tell the whole recovery. */
export function recoveryOf({ cluster, storedState, claims, pods, probes }: Facts): StoredState["recovery"] {
  const ordinal = ({ name }: Claim): number => ordinalOf(cluster.name, name) ?? 0;
  const isRestoredFor = (claim: Claim, old: Claim): boolean =>
    claim.restore !== undefined && (!claim.restoredBy || old.retired === claim.name);
  const isOfNewCluster = (claim: Claim, old: Claim): boolean =>
    !claim.foreignData && ![undefined, old.clusterID ?? storedState?.clusterID].includes(claim.clusterID);
  // Anybody can set an annotation, so it counts only beside the PVC that a requested recovery or restore has created.
  const isTrue = (old: Claim): boolean => {
    const probe = probes[old.name];
    const hasQuorum = probe?.kind === "Answer" && probe.isLinearizable;
    // A recovery stops the old members long before a new one has a cluster ID.
    const runsOn = hasQuorum && pods.some(({ name, deleteBy }) => name === old.name && !deleteBy);
    const isSuccessor = (claim: Claim): boolean =>
      ordinal(claim) > ordinal(old) && (isRestoredFor(claim, old) || (!runsOn && isOfNewCluster(claim, old)));
    // A recovery annotates every claim but those that are kept for their foreign data.
    const isPassedOver = (claim: Claim): boolean =>
      ordinal(claim) > ordinal(old) &&
      !claim.retired &&
      !claim.isKept &&
      claim.clusterID !== undefined &&
      claim.clusterID === old.clusterID;
    return !claims.some(isPassedOver) && claims.some(isSuccessor);
  };
  const annotated = claims.flatMap((claim) =>
    claim.retired && isTrue(claim) ? [{ from: claim.retired, below: ordinal(claim) + 1 }] : [],
  );
  return [...(storedState?.recovery ? [storedState.recovery] : []), ...annotated].sort((a, b) => b.below - a.below)[0];
}

const keptClaimsOf = ({ claims, pods }: Facts): Claim[] =>
  claims.filter(({ name, isKept, foreignData }) => isKept && foreignData && !pods.some((pod) => pod.name === name));

/** An EtcdRestore's claim stands apart while it is being filled, and while the cluster is still the one that it is to replace. */
function stagedClaimsOf({ claims, storedState }: Facts): Claim[] {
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

const OUT = { state: "Leaving", isVoter: false, isLeader: false, isHealthy: false, clocks: NEW_CLOCKS } as const;

/** The facts without the kept, the staged and the retired claims. The last two become members that are out. */
export function setAside(all: Facts): { facts: Facts; retired: Member[]; staged: Member[]; kept: Claim[] } {
  const ordinal = (name: string): number => ordinalOf(all.cluster.name, name) ?? Infinity;
  const claimOf = (name: string): Claim | undefined => all.claims.find((claim) => claim.name === name);
  const memberOf = (name: string, hasStarted: boolean): Member => ({
    name,
    owner: { kind: "Local", ordinal: ordinal(name) },
    address: defaultAddress(all.cluster, name),
    claim: claimOf(name),
    foreignData: claimOf(name)?.foreignData,
    pod: all.pods.find((pod) => pod.name === name),
    probe: all.probes[name],
    hasStarted,
    ...OUT,
  });
  const kept = keptClaimsOf(all);
  const stagedClaims = stagedClaimsOf(all).filter((claim) => !kept.includes(claim));
  const staged = stagedClaims.map(({ name }) => memberOf(name, false));
  const apart = [...kept, ...stagedClaims];
  const facts = apart.length > 0 ? { ...all, claims: all.claims.filter((claim) => !apart.includes(claim)) } : all;
  const recovery = recoveryOf(all);
  if (!recovery) return { facts, retired: [], staged, kept };
  const isPresent = ({ name }: { name: string }): boolean => ordinal(name) >= recovery.below;
  const names = [...facts.claims, ...facts.pods].filter((part) => !isPresent(part)).map(({ name }) => name);
  const retired = [...new Set(names)].sort((a, b) => ordinal(b) - ordinal(a)).map((name) => memberOf(name, true));
  const present = {
    ...facts,
    claims: facts.claims.filter(isPresent),
    pods: facts.pods.filter(isPresent),
    probes: Object.fromEntries(Object.entries(facts.probes).filter(([name]) => isPresent({ name }))),
  };
  return { facts: present, retired, staged, kept };
}
