import type { Selector } from "../kube/selector.js";

/** Settings for all clusters, from the operator's flags and its own Pod. */
export interface Settings {
  clusterDomain: string;
  monitorLabels: Record<string, string>;
  maxConcurrentRollouts: number;
  /** Selects the EtcdClusters that this operator manages. */
  selector: Selector;
  /** The namespace that the operator runs in. */
  ownNamespace: string;
}
