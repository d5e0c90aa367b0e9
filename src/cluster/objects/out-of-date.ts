/** Compares the owned objects with what they should be. */
import { digest } from "../../api/digest.js";
import { ANNOTATIONS, LABELS, memberOfSecret, ordinalOf } from "../../api/names.js";
import type { Manifest } from "../../kube/api.js";
import type { KubeObject } from "../../kube/kinds.js";
import { named, type Objects } from "../../kube/store.js";
import type { Observation } from "../observation.js";
import type { ObjectChange, ObjectKind } from "../../plan/step.js";
import type { OwnedObjects } from "./owned.js";
import { missingMetadataOf } from "./ownership.js";

/** Whether all that we set is there. What the API server or others added does not count. */
function contains(actual: unknown, wanted: unknown): boolean {
  // The API server drops an empty list.
  if (wanted === undefined || (actual === undefined && Array.isArray(wanted) && wanted.length === 0)) return true;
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

function deletions(kind: ObjectKind, objects: KubeObject[], keep: (string | undefined)[] = []): ObjectChange[] {
  const unwanted = objects.filter(({ metadata }) => !keep.includes(metadata.name) && !metadata.deletionTimestamp);
  return unwanted.map(({ metadata }) => ({ action: "Delete", kind, name: metadata.name }));
}

function manifestChanges(
  kind: ObjectKind,
  wanted: (Manifest & { metadata?: { labels?: Record<string, string> } })[],
  objects: KubeObject[],
): ObjectChange[] {
  const stale = wanted.flatMap((manifest): ObjectChange[] => {
    const { name = "", labels } = manifest.metadata ?? {};
    const actual = named(objects, name);
    const isDue = !actual || (!actual.metadata.deletionTimestamp && !isCurrent(actual, manifest));
    const member = labels?.[LABELS.member];
    return isDue ? [{ action: "Apply", kind, name, member, isMissing: !actual, digest: digest(manifest) }] : [];
  });
  const names = wanted.map(({ metadata }) => metadata?.name);
  return [...stale, ...deletions(kind, objects, names)];
}

const LABELLED = ["PersistentVolumeClaim", "Pod", "ConfigMap", "Secret", "ControllerRevision"] as const;

/** An object whose metadata is complete stays so until it changes, or the spec's generation does. */
const completeAt = new WeakMap<KubeObject, string>();

function labelChanges({ cluster }: Observation, objects: Objects): ObjectChange[] {
  const generation = `${cluster.uid}/${cluster.generation}`;
  return LABELLED.flatMap((kind) =>
    objects[kind].flatMap((object): ObjectChange[] => {
      if (completeAt.get(object) !== generation && missingMetadataOf(cluster, kind, object))
        return [{ action: "Label", kind, name: object.metadata.name }];
      completeAt.set(object, generation);
      return [];
    }),
  );
}

/** A Service, a NetworkPolicy or a user's Secret goes only for a spec that has passed. A member's go with the member. */
export function mayDelete(
  { cluster, hasQuorum, clusterID, isAccepted }: Observation,
  { kind, name }: ObjectChange,
): boolean {
  const isMembers = ordinalOf(cluster.name, memberOfSecret(name)) !== undefined;
  return (
    (hasQuorum || !clusterID) && (isAccepted || isMembers || !["Service", "Secret", "NetworkPolicy"].includes(kind))
  );
}

export function outOfDateOf(observed: Observation, owned: OwnedObjects, objects: Objects): ObjectChange[] {
  const { cluster, hasQuorum } = observed;
  if (cluster.deleting)
    return (["Secret", "ControllerRevision", "ConfigMap"] as const).flatMap((kind) => deletions(kind, objects[kind]));
  const outOfDate = [
    ...labelChanges(observed, objects),
    ...manifestChanges("NetworkPolicy", owned.networkPolicies, objects.NetworkPolicy ?? []),
    ...manifestChanges("Service", owned.services, objects.Service),
    // Only a quorum can tell how many voters there are.
    ...(hasQuorum ? manifestChanges("PodDisruptionBudget", owned.budgets, objects.PodDisruptionBudget) : []),
    ...(objects.PodMonitor ? manifestChanges("PodMonitor", owned.monitors, objects.PodMonitor) : []),
    ...deletions("ControllerRevision", objects.ControllerRevision, owned.revisions),
  ];
  return outOfDate.filter((each) => each.action !== "Delete" || mayDelete(observed, each));
}
