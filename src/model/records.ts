/** What the ledger and the claims say of the cluster as a whole. */
import { LEDGER_FORMAT, type Ledger } from "../api/ledger.js";
import { ledgerName, ordinalOf } from "../api/names.js";
import { hasTLS, peerURL } from "./address.js";
import type { Facts } from "./facts.js";
import { podHashIn, type Member } from "./member.js";
import { podHashOf } from "./revision.js";
import { recoveryOf } from "./retirement.js";
import type { View } from "./view.js";
import type { Observation } from "./observation.js";

export function nextOrdinalOf({ cluster, ledger, claims, pods }: Facts, view: View): number {
  const names = [...claims, ...pods, ...(ledger ? [] : view.entries)].map(({ name }) => name);
  return Math.max(ledger?.next ?? 0, ...names.map((name) => (ordinalOf(cluster.name, name) ?? -1) + 1));
}

/** From all claims, the retired ones too. Requests count as acted on, since nothing can tell any more whether they were. */
export function rebuildLedger(facts: Facts, view: View): Ledger {
  const { cluster, revisions, pods } = facts;
  const recovery = recoveryOf(facts);
  const claims = facts.claims
    .filter(({ name }) => (ordinalOf(cluster.name, name) ?? 0) >= (recovery?.below ?? 0))
    .sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }));
  const survivor = facts.claims.find(({ name }) => name === recovery?.from);
  const candidates = [
    ...claims.map(({ good }) => good),
    ...claims.map(({ revision }) => revision),
    survivor?.good,
    survivor?.revision,
    ...pods.map((pod) => Object.entries(revisions).find(([, each]) => podHashOf(each) === podHashIn(pod))?.[0]),
  ];
  return {
    format: LEDGER_FORMAT,
    namespace: cluster.namespace,
    tls: hasTLS(cluster),
    clusterID: view.clusterID,
    next: nextOrdinalOf(facts, view),
    good: candidates.find((name) => name !== undefined && name in revisions),
    recovery,
    restored: claims.some(({ seed }) => seed === "Done") || undefined,
    acted: cluster.requests,
  };
}

/** The other namespace that the volumes were made in, unless etcd lists their members at addresses in this one. */
function originOf({ cluster, ledger, claims }: Facts, { entries }: View): string | undefined {
  const records = [...claims, ...(ledger && (ledger.clusterID || claims.length > 0) ? [ledger] : [])];
  const origin = records.find(({ namespace }) => namespace && namespace !== cluster.namespace)?.namespace;
  return origin && !entries.some(({ name, peerURLs }) => peerURLs.includes(peerURL(cluster, name)))
    ? origin
    : undefined;
}

/** Either side may have been edited or brought back from elsewhere, so only a person can say which is right. */
function mismatchOf({ cluster, ledger }: Facts, { clusterID, hasQuorum }: View): string | undefined {
  if (!ledger?.clusterID || ledger.clusterID === clusterID) return undefined;
  const map = ledgerName(cluster.name);
  return (
    `The ConfigMap ${map} and the members disagree: it says that the cluster ID is ${ledger.clusterID}, and they ` +
    `${hasQuorum ? "answer for" : "belong to"} ${clusterID}. If they hold the right data, have the ConfigMap ` +
    `rebuilt with "kubectl -n ${cluster.namespace} delete configmap ${map}"`
  );
}

function schemeProblemOf({ cluster, ledger, claims }: Facts, retired: Member[]): string | undefined {
  // A recovery keeps the scheme, so the retired claims tell it too.
  const scheme = [...claims, ...retired.map(({ claim }) => claim)].find((claim) => claim?.scheme)?.scheme;
  const isUsed = ledger?.clusterID !== undefined || claims.length > 0;
  const hadTLS = ledger && isUsed ? ledger.tls : scheme && scheme === "https";
  if (typeof hadTLS !== "boolean" || hadTLS === hasTLS(cluster)) return undefined;
  return `spec.tls.mode must be ${hadTLS ? "Auto or Provided" : "Disabled"}, as it was when the kept volumes were made`;
}

export function conflictOf(
  facts: Facts,
  view: View,
  retired: Member[],
): Pick<Observation, "conflict" | "isCopy" | "isMismatched"> {
  const origin = originOf(facts, view);
  const copy = origin && `These volumes belong to a cluster in namespace ${origin}, and would contact its members`;
  const problem = copy ?? facts.ledgerProblem ?? schemeProblemOf(facts, retired);
  const conflict = problem ?? mismatchOf(facts, view);
  return { conflict, isCopy: Boolean(copy) && !facts.ledgerProblem, isMismatched: conflict !== problem };
}
