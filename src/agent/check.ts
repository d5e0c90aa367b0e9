import { Checked, type AgentTaskOf } from "../api/agent-task.js";
import { mebibytes } from "../api/format.js";
import { readDatabase } from "./bolt.js";
import { PermanentError } from "./errors.js";
import type { Work } from "./work.js";

const READ_MS = 15_000;

/** Checks that etcd serves the restored data, and that the cluster could run on it. It then clears the work folder. */
export async function check({ bump, isReplayed, needs }: AgentTaskOf<"Check">, work: Work): Promise<Checked> {
  const copy = await work.copy();
  try {
    const { revision, dbSize } = await copy.status(READ_MS);
    if (needs?.quota && dbSize >= needs.quota)
      throw new PermanentError(
        `its database has ${mebibytes(dbSize, Math.ceil)} and the quota is ${mebibytes(needs.quota, Math.ceil)}, so etcd would refuse every write: raise spec.maintenance.quota or spec.storage.size first`,
      );
    if (needs && !needs.canLogIn && (await copy.accounts.isEnabled()))
      throw new PermanentError("it has authentication on, which would lock quorate out: set spec.auth.enabled first");
    if (isReplayed) return { revision, raisedTo: (await readDatabase(work.snapshot)).lastKeyRevision + bump };
    // etcdutl bumps the highest revision that still has a key, and a compaction may have removed later deletions.
    return { revision: Math.max(revision - bump, (await work.readNotes(Checked)).revision), raisedTo: revision };
  } finally {
    copy.close();
    await work.clear();
  }
}
