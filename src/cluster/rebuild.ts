import { ordinalOf } from "../api/names.js";
import { STORED_STATE_FORMAT, StoredState } from "../api/stored-state.js";
import { hasTLS } from "../member/facts/address.js";
import { podHashIn } from "../member/facts/facts.js";
import { podHashOf } from "../revision/revision.js";
import type { Facts } from "./facts.js";
import type { QuorumView } from "./quorum.js";
import { recoveryOf } from "./retired.js";
import { adoptionIn } from "./source.js";

/** The lowest ordinal that no member has had. */
export function nextOrdinalOf({ cluster, storedState, claims, pods }: Facts, view: QuorumView): number {
  const names = [...claims, ...pods, ...(storedState ? [] : view.etcdMembers)].map(({ name }) => name);
  return Math.max(storedState?.next ?? 0, ...names.map((name) => (ordinalOf(cluster.name, name) ?? -1) + 1));
}

/**
 * Rebuilds a lost stored state from all PVCs, including the retired ones. Existing requests count as handled, because
 * nothing records any more whether they were.
 */
export function rebuildStoredState(facts: Facts, view: QuorumView): StoredState {
  const { cluster, revisions, pods } = facts;
  const recovery = recoveryOf(facts);
  const claims = facts.claims
    .filter(({ name }) => (ordinalOf(cluster.name, name) ?? 0) >= (recovery?.below ?? 0))
    .sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }));
  const survivor = facts.claims.find(({ name }) => name === recovery?.from);
  const candidates = [
    ...claims.map(({ currentRevision }) => currentRevision),
    ...claims.map(({ revision }) => revision),
    survivor?.currentRevision,
    survivor?.revision,
    ...pods.map((pod) => Object.entries(revisions).find(([, each]) => podHashOf(each) === podHashIn(pod))?.[0]),
  ];
  const adoption = adoptionIn(claims, cluster.adoptionMarker);
  return {
    format: STORED_STATE_FORMAT,
    namespace: cluster.namespace,
    tls:
      hasTLS(cluster) &&
      ![...claims.map(({ scheme }) => scheme), ...pods.map(({ schemes }) => schemes?.peer)].includes("http"),
    clusterID: view.clusterID ?? adoption?.clusterID,
    adoption,
    next: nextOrdinalOf(facts, view),
    good: candidates.find((name) => name !== undefined && name in revisions),
    recovery,
    restored: claims.some(({ restore }) => restore === "Done") || undefined,
    acted: cluster.requests,
  };
}
