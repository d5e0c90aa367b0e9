import { setTimeout as pause } from "node:timers/promises";
import { killOperator } from "../support/operator.js";
import { exampleRollout } from "../support/rollouts.js";
import { scenario } from "../support/scenario.js";

/** About as long as the rollout takes. */
const ROLLOUT_MS = 55_000;
const { QUORATE_SOAK_RUNS = "1", QUORATE_SOAK_KILL = "true" } = process.env;

for (let run = 1; run <= Number(QUORATE_SOAK_RUNS); run++) {
  const moment = Math.round(Math.random() * ROLLOUT_MS);
  if (QUORATE_SOAK_KILL === "false") scenario(`the example rollout: run ${run}`, (s) => exampleRollout(s));
  else
    scenario(`the example rollout, operator killed: run ${run}, at ${moment} ms`, (s) =>
      exampleRollout(s, () => pause(moment).then(killOperator)),
    );
}
