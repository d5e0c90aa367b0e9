import type { Feature } from "../cluster/feature.js";
import { underWayOf } from "../cluster/refusals.js";
import { deleteRestoreJob, startRestoreJob } from "./act.js";
import { observeRestoreJob } from "./observe.js";
import { deleteJobFirst, planRestore } from "./plan.js";
import { recover } from "./recovery.js";
import { restoreOf } from "./status.js";

export const restore = {
  observe: observeRestoreJob,
  requests: { recover },
  intents: (observed) => [planRestore(observed)],
  beforeDeletion: deleteJobFirst,
  act: { StartRestoreJob: startRestoreJob, DeleteRestoreJob: deleteRestoreJob },
  status: (observed, plan) => ({ conditions: { Restored: restoreOf(observed, underWayOf(observed, plan)) } }),
} satisfies Feature;
