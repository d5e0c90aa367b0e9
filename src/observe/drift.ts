/** Compares the supporting objects with what they should be. */
import { ANNOTATIONS, LABELS } from "../api/names.js";
import type { Manifest } from "../kube/api.js";
import type { KubeObject } from "../kube/kinds.js";
import { named, type Objects } from "../kube/store.js";
import { digest } from "../model/digest.js";
import type { Observation } from "../model/observation.js";
import type { Drift, SupportKind } from "../model/step.js";
import type { Support } from "../resources/support.js";
import { secretDrift, type Vault } from "./secrets.js";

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

export function driftOf(observation: Observation, support: Support, objects: Objects, vault: Vault): Drift[] {
  const { cluster, hasQuorum, clusterID } = observation;
  if (cluster.deleting)
    return (["Secret", "ControllerRevision", "ConfigMap"] as const).flatMap((kind) => deletions(kind, objects[kind]));
  const drift = [
    ...manifestDrift("Service", support.services, objects.Service),
    ...secretDrift(observation, support.secrets, objects.Secret, vault),
    // Only a quorum can tell how many voters there are.
    ...(hasQuorum ? manifestDrift("PodDisruptionBudget", support.budgets, objects.PodDisruptionBudget) : []),
    ...(objects.PodMonitor ? manifestDrift("PodMonitor", support.monitors, objects.PodMonitor) : []),
    ...deletions("ControllerRevision", objects.ControllerRevision, support.revisions),
  ];
  return hasQuorum || !clusterID ? drift : drift.filter(({ action }) => action === "Apply");
}
