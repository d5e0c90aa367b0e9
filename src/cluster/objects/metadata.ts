import type { V1ObjectMeta, V1OwnerReference } from "@kubernetes/client-node";
import { API_VERSION, KIND, LABELS, MANAGER } from "../../api/names.js";
import type { Cluster } from "../facts.js";

/** Selects everything of one cluster. */
export function selectorOf({ name }: Pick<Cluster, "name">): Record<string, string> {
  return { [LABELS.managedBy]: MANAGER, [LABELS.cluster]: name };
}

export function ownerOf({ name, uid }: Cluster): V1OwnerReference {
  return { apiVersion: API_VERSION, kind: KIND, name, uid, controller: true, blockOwnerDeletion: true };
}

/**
 * Argo CD takes an object with `app.kubernetes.io/instance` and no owner for one of the application of that name. The
 * first two keep a sync from pruning it, and the last keeps it when that application is deleted.
 */
export const KEPT_ANNOTATIONS = {
  "argocd.argoproj.io/sync-options": "Prune=false",
  "argocd.argoproj.io/compare-options": "IgnoreExtraneous",
  "helm.sh/resource-policy": "keep",
};

function labelledMetadata(cluster: Cluster, name: string, member?: string): V1ObjectMeta {
  const labels = {
    ...selectorOf(cluster),
    "app.kubernetes.io/name": "etcd",
    "app.kubernetes.io/instance": cluster.name,
    "app.kubernetes.io/component": "database",
    ...(member ? { [LABELS.member]: member } : {}),
  };
  return { namespace: cluster.namespace, name, labels };
}

/** For an object that outlives the cluster: it has no owner, so Kubernetes never collects it. */
export function keptMetadata(cluster: Cluster, name: string, member?: string): V1ObjectMeta {
  return { ...labelledMetadata(cluster, name, member), annotations: KEPT_ANNOTATIONS };
}

export function ownedMetadata(cluster: Cluster, name: string, member?: string): V1ObjectMeta {
  return { ...labelledMetadata(cluster, name, member), ownerReferences: [ownerOf(cluster)] };
}
