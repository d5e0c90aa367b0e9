import type { Jobs } from "../act/jobs.js";
import type { KubeApi } from "../kube/api.js";
import type { KubeObject } from "../kube/kinds.js";
import type { Cluster } from "../model/facts.js";
import type { Notice } from "../model/step.js";

/** What one pass over a cluster's backups works with. */
export interface Surroundings {
  api: KubeApi;
  jobs: Jobs;
  now: number;
  /** Undefined if it does not exist, or not any more. */
  cluster?: Cluster;
  pods: KubeObject[];
  backups: KubeObject[];
  announce: (notice: Notice) => Promise<void>;
}
