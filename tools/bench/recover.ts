import type { TestCluster } from "../../test/e2e/support/cluster.js";
import { wipe } from "../../test/e2e/support/volumes.js";

/** Empties the followers' volumes, and asks for a recovery as soon as status offers one. */
export async function recover(cluster: TestCluster) {
  await Promise.all(cluster.followers.map((member) => wipe(cluster, member)));
  const { survivor } = await cluster.reaches("names a survivor", (status) => status.survivor);
  await cluster.request("recover", survivor);
}
