/** Compares the supporting objects with what they should be. */
import { ANNOTATIONS, LABELS } from "../api/names.js";
import type { Manifest } from "../kube/api.js";
import type { KubeObject } from "../kube/kinds.js";
import { oncePerObject } from "../api/once.js";
import { contentOf } from "../kube/secret.js";
import { named, type Objects } from "../kube/store.js";
import { digest } from "../model/digest.js";
import type { Observation } from "../model/observation.js";
import type { Drift, SupportKind } from "../model/step.js";
import { renewalTimeOf } from "../pki/certificates.js";
import { PEER_KEYS, TLS_KEYS, type SecretOrder } from "../resources/secret.js";
import type { Support } from "../resources/support.js";

/** Whether all that we set is there. What the API server or others added does not count. */
function contains(actual: unknown, wanted: unknown): boolean {
  if (wanted === undefined) return true;
  if (typeof wanted !== "object" || wanted === null) return actual === wanted;
  if (Array.isArray(wanted) && (!Array.isArray(actual) || actual.length !== wanted.length)) return false;
  const fields = new Map(Object.entries(typeof actual === "object" && actual !== null ? actual : {}));
  return Object.entries(wanted).every(([key, value]) => contains(fields.get(key), value));
}

/** The digest tells when we have stopped setting something, which `contains` cannot. */
function isCurrent(actual: KubeObject, wanted: Manifest): boolean {
  return (
    actual.metadata.annotations[ANNOTATIONS.source] === digest(wanted) &&
    contains(actual, { ...wanted, apiVersion: undefined, kind: undefined })
  );
}

const renewalOf = oncePerObject((secret: KubeObject) =>
  Math.min(
    ...[TLS_KEYS, PEER_KEYS].flatMap(({ certificate }) => contentOf(secret)[certificate] ?? []).map(renewalTimeOf),
  ),
);

function isSecretCurrent(secret: KubeObject, order: SecretOrder, secrets: KubeObject[], now: number): boolean {
  if (order.isAuthority) return true;
  const content = contentOf(secret);

  const isWhole = order.leaves.every(({ issuer, keys }) => {
    const authority = contentOf(named(secrets, issuer))[TLS_KEYS.certificate];
    return content[keys.certificate] && content[keys.key] && content[keys.ca] === (authority ?? content[keys.ca]);
  });
  const isAsOrdered =
    secret.metadata.annotations[ANNOTATIONS.source] === digest(order) && contains(content, order.texts);
  return isWhole && isAsOrdered && now < renewalOf(secret);
}

function deletions(kind: SupportKind, objects: KubeObject[], keep: (string | undefined)[] = []): Drift[] {
  const unwanted = objects.filter(({ metadata }) => !keep.includes(metadata.name) && !metadata.deletionTimestamp);
  return unwanted.map(({ metadata }) => ({ action: "Delete", kind, name: metadata.name }));
}

function manifestDrift(
  kind: SupportKind,
  wanted: (Manifest & { metadata?: { labels?: Record<string, string> } })[],
  objects: KubeObject[],
): Drift[] {
  const stale = wanted.flatMap((manifest): Drift[] => {
    const { name = "", labels } = manifest.metadata ?? {};
    const actual = named(objects, name);
    const isDue = !actual || (!actual.metadata.deletionTimestamp && !isCurrent(actual, manifest));
    return isDue ? [{ action: "Apply", kind, name, member: labels?.[LABELS.member] }] : [];
  });
  return [
    ...stale,
    ...deletions(
      kind,
      objects,
      wanted.map(({ metadata }) => metadata?.name),
    ),
  ];
}

function secretDrift(orders: SecretOrder[], secrets: KubeObject[], now: number): Drift[] {
  const stale = orders.filter((order) => {
    const secret = named(secrets, order.name);
    return !secret || !isSecretCurrent(secret, order, secrets, now);
  });
  const ofMembers = secrets.filter(({ metadata }) => LABELS.member in metadata.labels);
  return [
    ...stale.map(({ name, member }): Drift => ({ action: "Apply", kind: "Secret", name, member })),
    ...deletions(
      "Secret",
      ofMembers,
      orders.map(({ name }) => name),
    ),
  ];
}

export function driftOf(
  { cluster, hasQuorum, clusterID, now }: Observation,
  support: Support,
  objects: Objects,
): Drift[] {
  if (cluster.deleting)
    return (["Secret", "ControllerRevision", "ConfigMap"] as const).flatMap((kind) => deletions(kind, objects[kind]));
  const drift = [
    ...manifestDrift("Service", support.services, objects.Service),
    ...secretDrift(support.secrets, objects.Secret, now),
    // Only a quorum can tell how many voters there are.
    ...(hasQuorum ? manifestDrift("PodDisruptionBudget", support.budgets, objects.PodDisruptionBudget) : []),
    ...deletions("ControllerRevision", objects.ControllerRevision, support.revisions),
  ];
  return hasQuorum || !clusterID ? drift : drift.filter(({ action }) => action === "Apply");
}
