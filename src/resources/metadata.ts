import type { V1ObjectMeta, V1OwnerReference } from "@kubernetes/client-node";
import { API_VERSION, KIND, LABELS, MANAGER } from "../api/names.js";
import type { Cluster } from "../model/facts.js";

/** Selects everything of one cluster. */
export function selectorOf({ name }: Pick<Cluster, "name">): Record<string, string> {
  return { [LABELS.managedBy]: MANAGER, [LABELS.cluster]: name };
}

export function ownerOf({ name, uid }: Cluster): V1OwnerReference {
  return { apiVersion: API_VERSION, kind: KIND, name, uid, controller: true, blockOwnerDeletion: true };
}

/** For an object that outlives the cluster: it has no owner, so Kubernetes never collects it. */
export function keptMetadata(cluster: Cluster, name: string, member?: string): V1ObjectMeta {
  const labels = {
    ...selectorOf(cluster),
    "app.kubernetes.io/name": "etcd",
    "app.kubernetes.io/instance": cluster.name,
    "app.kubernetes.io/component": "database",
    ...(member ? { [LABELS.member]: member } : {}),
  };
  return { namespace: cluster.namespace, name, labels };
}

export function ownedMetadata(cluster: Cluster, name: string, member?: string): V1ObjectMeta {
  return { ...keptMetadata(cluster, name, member), ownerReferences: [ownerOf(cluster)] };
}
