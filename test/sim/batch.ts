/** Plays one batch of schedules in a process of its own, and answers with the result. */
import fc from "fast-check";
import { BackupSchedule, playBackups } from "./backups.js";
import { Coverage } from "./coverage.js";
import { SHARES, type Kind } from "./kinds.js";
import { Migration, playMigration } from "./migration.js";
import { RARE } from "./rare.js";
import { play, Schedule } from "./schedule.js";

export interface Batch {
  runs: number;
  seed: number;
  shrinks: boolean;
  /** Only the schedules of this kind. */
  only?: Kind;
  /** Only a failure that matches counts. A broken rule may break several invariants, in any order. */
  seek?: string;
}

export interface Result {
  failure?: string;
  /** The goals that it did not reach. */
  missing: string[];
}

async function playBatch({ runs, seed, shrinks, only, seek = "" }: Batch): Promise<void> {
  const coverage = new Coverage();
  const throwIfSought = (error: unknown): void => {
    if (new RegExp(seek).test(String(error))) throw error;
  };
  const check = async <T>(
    kind: Kind,
    property: fc.IAsyncProperty<T>,
    examples: T[] = [],
  ): Promise<string | undefined> => {
    if (only && only !== kind) return undefined;
    const result = await fc.check(property, {
      numRuns: Math.ceil(runs * SHARES[kind]) + examples.length,
      examples,
      seed,
      unbiased: true,
      endOnFailure: !shrinks,
    });
    const story = result.errorInstance instanceof Error ? result.errorInstance.message : "";
    return result.failed
      ? `Schedule ${result.numRuns} of --only=${kind} --seed=${seed} failed. It goes like this.\n${story}\nIts input: ${JSON.stringify(result.counterexample)}`
      : undefined;
  };
  const failure =
    (await check(
      "clusters",
      fc.asyncProperty(Schedule, (schedule) => play(schedule, coverage).catch(throwIfSought)),
      RARE.map((schedule): [Schedule] => [schedule]),
    )) ??
    (await check(
      "migrations",
      fc.asyncProperty(Migration, (each) => playMigration(each, coverage).catch(throwIfSought)),
    )) ??
    (await check(
      "backups",
      fc.asyncProperty(BackupSchedule, (each) => playBackups(each).catch(throwIfSought)),
    ));
  process.send?.({ failure, missing: coverage.missing } satisfies Result, () => process.disconnect());
}

process.once("message", (batch: Batch) => void playBatch(batch));
