import type { Feature } from "../../plan/feature.js";
import { underWayOf } from "../../plan/refusals.js";
import { RESTORE_ACTORS } from "./act.js";
import { inPlaceIntents, inPlaceSteps, reportsWhileHeld, switchOver } from "./in-place.js";
import { currentLineage, lineageSteps, noteLineage } from "./lineage.js";
import { observeRestores } from "./observe.js";
import { deleteJobFirst, planRestore } from "./plan.js";
import { recover } from "./recovery.js";
import { noteRevisionOffset } from "./revision.js";
import { restoreOf } from "./status.js";

export const restore = {
  observe: observeRestores,
  rules: [noteRevisionOffset, noteLineage, switchOver],
  requests: { recover },
  intents: (observed) => [planRestore(observed), ...inPlaceIntents(observed)],
  steps: (observed) => [...inPlaceSteps(observed), ...lineageSteps(observed)],
  background: reportsWhileHeld,
  beforeDeletion: deleteJobFirst,
  act: RESTORE_ACTORS,
  status: (observed, plan) => ({
    conditions: { Restored: restoreOf(observed, underWayOf(observed, plan)) },
    fields: { lineage: currentLineage(observed) },
  }),
} satisfies Feature;
