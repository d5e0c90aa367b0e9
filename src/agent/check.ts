import { Checked, type AgentTaskOf } from "../api/agent-task.js";
import { LastingError } from "./errors.js";
import type { Work } from "./work.js";

const READ_MS = 15_000;
const mebibytes = (bytes: number): string => `${Math.ceil(bytes / 2 ** 20)} MiB`;

/** Sees that etcd serves the restored data, and that the cluster could work on it. It leaves no other copy behind. */
export async function check({ bump, needs }: AgentTaskOf<"Check">, work: Work): Promise<Checked> {
  const copy = await work.copy();
  try {
    const { revision, dbSize } = await copy.status(READ_MS);
    if (needs?.quota && dbSize >= needs.quota)
      throw new LastingError(
        `its database has ${mebibytes(dbSize)} and the quota is ${mebibytes(needs.quota)}, so etcd would refuse every write: raise spec.maintenance.quota or spec.storage.size first`,
      );
    if (needs && !needs.canLogIn && (await copy.accounts.isEnabled()))
      throw new LastingError("it has authentication on, which would lock quorate out: set spec.auth.enabled first");
    // etcdutl raises the last revision that has left a key, and a compaction may have taken later deletions.
    return { revision: bump > 0 ? Math.max(revision - bump, (await work.noted(Checked)).revision) : revision };
  } finally {
    copy.close();
    await work.clear();
  }
}
