/** `npm run sim -- [--runs N] [--seed S]`: the real planner against a model of etcd, the kubelet and volumes. */
import { parseArgs } from "node:util";
import fc from "fast-check";
import { z } from "zod";
import { Coverage, GOALS } from "./coverage.js";
import { play, Schedule } from "./schedule.js";

const Flags = z.object({
  runs: z.coerce.number().int().positive().default(100_000),
  seed: z.coerce.number().int().default(1),
});
const { values } = parseArgs({
  options: { runs: { type: "string" }, seed: { type: "string" }, "no-shrink": { type: "boolean" } },
});
const { runs, seed } = Flags.parse(values);

const coverage = new Coverage();
let played = 0;
const property = fc.property(Schedule, (schedule) => {
  if (++played % 5000 === 0) console.error(`${played} schedules ...`);
  play(schedule, coverage);
});
const result = fc.check(property, { numRuns: runs, seed, unbiased: true, endOnFailure: values["no-shrink"] });
if (result.failed) {
  console.log(`Schedule ${result.numRuns} of --seed ${seed} failed. It goes like this.`);
  console.log(result.errorInstance instanceof Error ? result.errorInstance.message : result.errorInstance);
  process.exit(1);
}
const { missing } = coverage;
console.log(`${runs} schedules of --seed ${seed} held every invariant.`);
console.log(
  missing.length === 0
    ? `They reached all ${GOALS.length} states, transitions and kinds of step.`
    : `Not reached: ${missing.join(", ")}.`,
);
