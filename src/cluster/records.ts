/** What the stored state and the claims say of the cluster as a whole. */
import { ordinalOf, storedStateName } from "../api/names.js";
import { STORED_STATE_FORMAT, type StoredState } from "../api/stored-state.js";
import { hasTLS, isPeerURLOf, runsWithTLS } from "../member/facts/address.js";
import { podHashIn } from "../member/facts/facts.js";
import type { Member } from "../member/facts/member.js";
import { podHashOf } from "../revision/revision.js";
import type { Facts } from "./facts.js";
import type { Conflict } from "./observation.js";
import type { QuorumView } from "./quorum.js";
import { recoveryOf } from "./retired.js";
import { adoptionIn, adoptionOf } from "./source.js";

export function nextOrdinalOf({ cluster, storedState, claims, pods }: Facts, view: QuorumView): number {
  const names = [...claims, ...pods, ...(storedState ? [] : view.etcdMembers)].map(({ name }) => name);
  return Math.max(storedState?.next ?? 0, ...names.map((name) => (ordinalOf(cluster.name, name) ?? -1) + 1));
}

/** From all claims, the retired ones too. Requests count as acted on, since nothing can tell any more whether they were. */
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

/** The other namespace that the volumes were made in, unless etcd lists their members at addresses in this one. */
function originOf({ cluster, storedState, claims }: Facts, { etcdMembers }: QuorumView): string | undefined {
  const records = [...claims, ...(storedState && (storedState.clusterID || claims.length > 0) ? [storedState] : [])];
  const origin = records.find(({ namespace }) => namespace && namespace !== cluster.namespace)?.namespace;
  return origin && !etcdMembers.some(({ name, peerURLs }) => peerURLs.some((url) => isPeerURLOf(cluster, name, url)))
    ? origin
    : undefined;
}

/** Either side may have been edited or brought back from elsewhere, so only a person can say which is right. */
function mismatchOf({ cluster, storedState }: Facts, { clusterID, hasQuorum }: QuorumView): string | undefined {
  if (!storedState?.clusterID || storedState.clusterID === clusterID) return undefined;
  const map = storedStateName(cluster.name);
  return (
    `The ConfigMap ${map} and the members disagree: it says that the cluster ID is ${storedState.clusterID}, and they ` +
    `${hasQuorum ? "answer for" : "belong to"} ${clusterID}. If they hold the right data, have the ConfigMap ` +
    `rebuilt with "kubectl -n ${cluster.namespace} delete configmap ${map}"`
  );
}

/** TLS is the default, so a manifest that merely lacks `tls.mode` does not turn it on. */
function isTLSMeant(facts: Facts): boolean {
  const { cluster, claims, pods } = facts;
  const hasBegun =
    claims.some(({ scheme }) => scheme === "https") || pods.some((pod) => pod.schemes && runsWithTLS(cluster, pod));
  return hasBegun || adoptionOf(facts) !== undefined || cluster.spec.tls.plaintextClients !== undefined;
}

function schemeProblemOf(facts: Facts, retired: Member[]): string | undefined {
  const { cluster, storedState, claims } = facts;
  // A recovery keeps the scheme, so the retired claims tell it too.
  const scheme = [...claims, ...retired.map(({ claim }) => claim)].find((claim) => claim?.scheme)?.scheme;
  const isUsed = storedState?.clusterID !== undefined || claims.length > 0;
  const hadTLS = storedState && isUsed ? storedState.tls : scheme && scheme === "https";
  if (typeof hadTLS !== "boolean" || hadTLS === hasTLS(cluster)) return undefined;
  const before = "as it was when the kept volumes were made";
  if (hadTLS) return `spec.tls.mode must be Auto or Provided, ${before}`;
  return isTLSMeant(facts)
    ? undefined
    : `spec.tls.mode must be Disabled, ${before}. To turn TLS on, also set spec.tls.plaintextClients`;
}

export function conflictOf(facts: Facts, view: QuorumView, retired: Member[]): Conflict | undefined {
  const origin = originOf(facts, view);
  const copy = origin && `These volumes belong to a cluster in namespace ${origin}, and would contact its members`;
  if (copy && !facts.storedStateProblem) return { kind: "Copy", message: copy };
  const problem = copy ?? facts.storedStateProblem ?? schemeProblemOf(facts, retired);
  if (problem) return { kind: "Unusable", message: problem };
  const mismatch = mismatchOf(facts, view);
  return mismatch ? { kind: "Mismatch", message: mismatch } : undefined;
}
