/** Plays one batch of schedules in a process of its own, and answers with the result. */
import fc from "fast-check";
import { Coverage } from "./coverage.js";
import { play, Schedule } from "./schedule.js";

export interface Batch {
  runs: number;
  seed: number;
  shrinks: boolean;
}

export interface Result {
  failure?: string;
  /** The goals that it did not reach. */
  missing: string[];
}

async function playBatch({ runs, seed, shrinks }: Batch): Promise<void> {
  const coverage = new Coverage();
  const property = fc.asyncProperty(Schedule, (schedule) => play(schedule, coverage));
  const { failed, numRuns, errorInstance } = await fc.check(property, {
    numRuns: runs,
    seed,
    unbiased: true,
    endOnFailure: !shrinks,
  });
  const story = errorInstance instanceof Error ? errorInstance.message : "";
  const failure = failed ? `Schedule ${numRuns} of --seed ${seed} failed. It goes like this.\n${story}` : undefined;
  process.send?.({ failure, missing: coverage.missing } satisfies Result, () => process.disconnect());
}

process.once("message", (batch: Batch) => void playBatch(batch));
