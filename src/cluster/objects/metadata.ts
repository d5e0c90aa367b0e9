/** The metadata of every object that quorate makes. */
import type { V1ObjectMeta, V1OwnerReference } from "@kubernetes/client-node";
import { validMetadata } from "../../api/checks.js";
import { ANNOTATIONS, API_VERSION, KIND, LABELS, MANAGER } from "../../api/names.js";
import type { UserMetadata } from "../../api/pod-template.js";
import type { Cluster } from "../facts.js";
import type { MetadataPatch } from "../../plan/step.js";

type Values = MetadataPatch["labels"];

/** Selects everything of one cluster. */
export function selectorOf({ name }: Pick<Cluster, "name">): Record<string, string> {
  return { [LABELS.managedBy]: MANAGER, [LABELS.cluster]: name };
}

export function ownerOf({ name, uid }: Cluster): V1OwnerReference {
  return { apiVersion: API_VERSION, kind: KIND, name, uid, controller: true, blockOwnerDeletion: true };
}

/** A label of the spec may take the place of these. */
const DESCRIPTIVE: Record<string, string> = {
  "app.kubernetes.io/name": "etcd",
  "app.kubernetes.io/component": "database",
};

/**
 * Argo CD takes an object with `app.kubernetes.io/instance` and no owner for one of the application of that name. The
 * first two keep a sync from pruning it, and the last keeps it when that application is deleted.
 */
const KEPT_ANNOTATIONS = {
  "argocd.argoproj.io/sync-options": "Prune=false",
  "argocd.argoproj.io/compare-options": "IgnoreExtraneous",
  "helm.sh/resource-policy": "keep",
};

/** The cluster autoscaler evicts no Pod of a controller that it does not know. With this it does, within the budget. */
export const EVICTABLE = { "cluster-autoscaler.kubernetes.io/safe-to-evict": "true" };

function withOption(options: string | null | undefined, option: string): string {
  return options?.split(",").some((each) => each.trim() === option) ? options : [options ?? [], option].flat().join();
}

/** The annotations for an object without an owner. Options that others have set in them stay. */
export const keptAnnotationsFor = (annotations: Values): Record<string, string> =>
  Object.fromEntries(
    Object.entries(KEPT_ANNOTATIONS).map(([key, option]) => [key, withOption(annotations[key], option)]),
  );

/** Those of the wanted values that an object does not have yet. */
export function changesOf(wanted: Values, current: Record<string, string> = {}): Values {
  return Object.fromEntries(Object.entries(wanted).filter(([key, value]) => (current[key] ?? null) !== value));
}

export const present = (values: Values): Record<string, string> =>
  Object.fromEntries(Object.entries(values).filter((pair): pair is [string, string] => pair[1] !== null));

/** What the spec asks for on an object: the inherited metadata, with those that are meant for its kind on top. */
export const userMetadataOf = ({ spec }: Cluster, ...own: (UserMetadata | undefined)[]): Required<UserMetadata> =>
  validMetadata(spec.inheritedMetadata, ...own);

/** Sets the spec's metadata on an object with these annotations, and takes off only what an earlier spec has set. */
export function userPatch(
  { labels, annotations }: Required<UserMetadata>,
  current: Record<string, string> = {},
): MetadataPatch {
  const [oldLabels, oldAnnotations] = current[ANNOTATIONS.userKeys]?.split(";") ?? [];
  const without = (keys: string | undefined, usual: Record<string, string> = {}): Values =>
    Object.fromEntries((keys ? keys.split(",") : []).map((key) => [key, usual[key] ?? null]));
  const keys = [labels, annotations].map((values) => Object.keys(values).sort().join(",")).join(";");
  return {
    labels: { ...without(oldLabels, DESCRIPTIVE), ...labels },
    annotations: { ...without(oldAnnotations), ...annotations, [ANNOTATIONS.userKeys]: keys === ";" ? null : keys },
  };
}

interface Particulars {
  member?: string;
  /** All that the spec asks for on it. Left out: the inherited metadata. */
  user?: MetadataPatch;
}

type Metadata = V1ObjectMeta & Required<UserMetadata>;

function metadataOf(cluster: Cluster, name: string, particulars: Particulars): Metadata {
  const { member, user = userPatch(userMetadataOf(cluster)) } = particulars;
  const labels = {
    ...DESCRIPTIVE,
    ...present(user.labels),
    ...selectorOf(cluster),
    [LABELS.instance]: cluster.name,
    ...(member ? { [LABELS.member]: member } : {}),
  };
  return { namespace: cluster.namespace, name, labels, annotations: present(user.annotations) };
}

/** For an object that outlives the cluster: it has no owner, so Kubernetes never collects it. */
export function keptMetadata(cluster: Cluster, name: string, particulars: Particulars = {}): Metadata {
  const metadata = metadataOf(cluster, name, particulars);
  return { ...metadata, annotations: { ...metadata.annotations, ...keptAnnotationsFor(metadata.annotations) } };
}

export function ownedMetadata(cluster: Cluster, name: string, particulars: Particulars = {}): Metadata {
  return { ...metadataOf(cluster, name, particulars), ownerReferences: [ownerOf(cluster)] };
}
