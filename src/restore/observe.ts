import { restoreJobName } from "../api/names.js";
import type { Context } from "../cluster/context.js";
import type { Observation } from "../cluster/observation.js";
import { readJob } from "../cluster/observe/job.js";

/** Only a cluster that is being bootstrapped can have such a Job. */
export async function observeRestoreJob({ api, observed }: Context): Promise<Partial<Observation>> {
  const { cluster, members } = observed;
  const claim = members.map(({ claim }) => claim).find((each) => each?.restore && !each.clusterID && !each.retired);
  if (!claim) return {};
  return {
    restoreJob: await readJob(api, { namespace: cluster.namespace, uid: claim.uid }, restoreJobName(claim.name)),
  };
}
