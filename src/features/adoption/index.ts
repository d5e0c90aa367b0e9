import type { Feature } from "../../plan/feature.js";
import { ADOPTION_ACTORS } from "./act.js";
import { holdForSource } from "./begin.js";
import { markerSteps } from "./marker.js";
import { observeWithdrawal } from "./observe-withdrawal.js";
import { observeSource } from "./observe.js";
import { handBackSteps, planAdoption } from "./plan.js";
import { beginCutover, completeRecord, cutover, finishAdoption, finishWithdrawal, followSpec } from "./record.js";
import { adoptionStatus } from "./status.js";
import { abandonCutover } from "./undo-cutover.js";
import { yieldToRival } from "./withdraw.js";

export const adoption = {
  observe: async (context) => ({ source: await observeSource(context), withdrawal: await observeWithdrawal(context) }),
  finalizers: markerSteps,
  hold: holdForSource,
  rules: [finishAdoption, finishWithdrawal, followSpec, completeRecord, yieldToRival, abandonCutover, beginCutover],
  requests: { cutover },
  intents: (observed) => [planAdoption(observed)],
  steps: handBackSteps,
  act: ADOPTION_ACTORS,
  status: adoptionStatus,
} satisfies Feature;
