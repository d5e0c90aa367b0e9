import type { Feature } from "../cluster/feature.js";
import { MAINTENANCE_ACTORS } from "./act.js";
import { hashCheckSteps } from "./hash-checks.js";
import { observeHashes } from "./observe.js";
import { planMaintenance } from "./plan.js";
import { maintenanceStatus } from "./status.js";

export const maintenance = {
  observe: observeHashes,
  intents: planMaintenance,
  background: hashCheckSteps,
  act: MAINTENANCE_ACTORS,
  status: maintenanceStatus,
} satisfies Feature;
