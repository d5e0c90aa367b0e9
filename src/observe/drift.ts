/** Compares the supporting objects with what they should be. */
import { ANNOTATIONS, LABELS, ordinalOf } from "../api/names.js";
import type { Manifest } from "../kube/api.js";
import type { KubeObject } from "../kube/kinds.js";
import { named, type Objects } from "../kube/store.js";
import { digest } from "../model/digest.js";
import type { Observation } from "../model/observation.js";
import type { Drift, SupportKind } from "../model/step.js";
import type { Support } from "../resources/support.js";
import { secretDrift, type Vault } from "./secrets.js";
import { missingMarksOf } from "./ownership.js";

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

const MARKED = ["PersistentVolumeClaim", "Pod", "ConfigMap", "Secret", "ControllerRevision"] as const;

/** An object is looked at once: one that has its marks keeps them until it changes. */
const marked = new WeakSet<KubeObject>();

function markDrift({ cluster }: Observation, objects: Objects): Drift[] {
  return MARKED.flatMap((kind) =>
    objects[kind].flatMap((object): Drift[] => {
      if (!marked.has(object) && missingMarksOf(cluster, kind, object))
        return [{ action: "Label", kind, name: object.metadata.name }];
      marked.add(object);
      return [];
    }),
  );
}

/** A Service or a user's Secret goes only for a spec that has passed. A member's go with the member. */
function mayDelete({ cluster, hasQuorum, clusterID, isAccepted }: Observation, { kind, name }: Drift): boolean {
  const isMembers = ordinalOf(cluster.name, name.replace(/-tls$/, "")) !== undefined;
  return (hasQuorum || !clusterID) && (isAccepted || isMembers || (kind !== "Service" && kind !== "Secret"));
}

export function driftOf(observation: Observation, support: Support, objects: Objects, vault: Vault): Drift[] {
  const { cluster, hasQuorum } = observation;
  if (cluster.deleting)
    return (["Secret", "ControllerRevision", "ConfigMap"] as const).flatMap((kind) => deletions(kind, objects[kind]));
  const drift = [
    ...markDrift(observation, objects),
    ...manifestDrift("Service", support.services, objects.Service),
    ...secretDrift(observation, support.secrets, objects.Secret, vault),
    // Only a quorum can tell how many voters there are.
    ...(hasQuorum ? manifestDrift("PodDisruptionBudget", support.budgets, objects.PodDisruptionBudget) : []),
    ...(objects.PodMonitor ? manifestDrift("PodMonitor", support.monitors, objects.PodMonitor) : []),
    ...deletions("ControllerRevision", objects.ControllerRevision, support.revisions),
  ];
  return drift.filter((each) => each.action !== "Delete" || mayDelete(observation, each));
}
