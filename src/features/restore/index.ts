import type { Feature } from "../../plan/feature.js";
import { propose, proposeInOrder } from "../../plan/proposal.js";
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
  name: "restores",
  condition: "Restored",
  observe: observeRestores,
  rules: [noteRevisionOffset, noteLineage, switchOver],
  requests: { recover },
  intents: (observed) => [planRestore(observed), ...inPlaceIntents(observed)],
  proposals: (observed) => [
    ...proposeInOrder("Urgent", inPlaceSteps(observed)),
    ...propose("Upkeep", lineageSteps(observed)),
  ],
  records: reportsWhileHeld,
  beforeDeletion: deleteJobFirst,
  act: RESTORE_ACTORS,
  status: (observed, plan) => ({
    conditions: { Restored: restoreOf(observed, underWayOf(observed, plan)) },
    fields: { lineage: currentLineage(observed) },
  }),
} satisfies Feature;
