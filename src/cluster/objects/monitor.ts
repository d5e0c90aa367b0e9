import type { V1ObjectMeta } from "@kubernetes/client-node";
import { LABELS } from "../../api/names.js";
import type { Cluster } from "../facts.js";
import { ownedMetadata, clusterSelector } from "./metadata.js";

export interface PodMonitor {
  apiVersion: string;
  kind: string;
  metadata: V1ObjectMeta;
  spec: object;
}

/**
 * A PodMonitor for etcd's own metrics, which get the same cluster label as quorate's. Prometheus selects it by
 * `labels`.
 */
export function podMonitorManifest(cluster: Cluster, labels: Record<string, string>): PodMonitor {
  const metadata = ownedMetadata(cluster, cluster.name);
  const source = `__meta_kubernetes_pod_label_${LABELS.cluster.replaceAll(/\W/g, "_")}`;
  return {
    apiVersion: "monitoring.coreos.com/v1",
    kind: "PodMonitor",
    metadata: { ...metadata, labels: { ...labels, ...metadata.labels } },
    spec: {
      selector: { matchLabels: clusterSelector(cluster) },
      podMetricsEndpoints: [
        { port: "metrics", relabelings: [{ sourceLabels: [source], targetLabel: "etcd_cluster" }] },
      ],
    },
  };
}
