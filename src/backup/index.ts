import type { Feature } from "../cluster/feature.js";
import { clusterKeyOf } from "../kube/store.js";
import { oldestFirst, readBackup } from "./observe.js";
import { backupVerdictOf } from "./status.js";

/** Backups have a loop of their own. The cluster's loop only reports on them. */
export const backups = {
  observe: ({ store, objects }) => ({
    backups: oldestFirst(store.backups(clusterKeyOf("EtcdCluster", objects.cluster))).map(readBackup),
  }),
  status: (observed) => ({ conditions: { BackupReady: backupVerdictOf(observed) } }),
} satisfies Feature;
