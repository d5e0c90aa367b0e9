import type { Selector } from "../kube/selector.js";

/** What the operator's flags and its place in Kubernetes say for all clusters. */
export interface Settings {
  clusterDomain: string;
  monitorLabels: Record<string, string>;
  maxConcurrentRollouts: number;
  /** Matches the labels of the clusters that are this operator's. */
  selector: Selector;
  /** The namespace that the operator runs in. */
  ownNamespace: string;
}
