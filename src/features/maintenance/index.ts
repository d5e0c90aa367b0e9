import type { Feature } from "../../plan/feature.js";
import { adoptionOf } from "../../cluster/source.js";
import { MAINTENANCE_ACTORS } from "./act.js";
import { hashCheckSteps } from "./hash-checks.js";
import { observeHashes } from "./observe.js";
import { planMaintenance } from "./plan.js";
import { maintenanceStatus } from "./status.js";

export const maintenance = {
  name: "the maintenance",
  observe: observeHashes,
  intents: planMaintenance,
  // A source's members are not compared, so no majority could be found.
  background: (observed) => (adoptionOf(observed) ? [] : hashCheckSteps(observed)),
  act: MAINTENANCE_ACTORS,
  status: maintenanceStatus,
} satisfies Feature;
