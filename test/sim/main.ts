/** `npm run sim -- [--runs N] [--seed S] [--only KIND] [--input JSON]`: the real controller against models of Kubernetes and etcd. */
import { fork } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { availableParallelism, tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { z } from "zod";
import type { Batch, Result } from "./batch.js";
import { bundle } from "./bundle.js";
import { SHARES, type Kind } from "./kinds.js";

/** Each batch has the next seed, so a run is the same on any number of cores, and a failure is soon played again. */
const BATCH_RUNS = 2000;

const Flags = z.object({
  runs: z.coerce.number().int().positive().default(30_000),
  seed: z.coerce.number().int().default(1),
  only: z.enum(Object.keys(SHARES) as Kind[]).optional(),
  seek: z.string().optional(),
  input: z.string().optional(),
});
const { values } = parseArgs({
  options: {
    runs: { type: "string" },
    seed: { type: "string" },
    only: { type: "string" },
    seek: { type: "string" },
    input: { type: "string" },
    "no-shrink": { type: "boolean" },
  },
});
const { seed, seek, input, ...flags } = Flags.parse(values);
const { runs, only } = input ? { runs: 1, only: flags.only ?? "clusters" } : flags;
const batches = Array.from({ length: Math.ceil(runs / BATCH_RUNS) }, (_, i): Batch => ({
  runs: Math.min(BATCH_RUNS, runs - i * BATCH_RUNS),
  seed: seed + i,
  only,
  seek,
  input,
  shrinks: !values["no-shrink"],
}));

const folder = mkdtempSync(join(tmpdir(), "quorate-sim-"));
const program = join(folder, "batch.cjs");
process.once("exit", () => rmSync(folder, { recursive: true }));
await bundle("batch.ts", program);

function playInChild(batch: Batch): Promise<Result> {
  return new Promise((resolve, reject) => {
    const child = fork(program, { execArgv: ["--max-semi-space-size=64"] });
    child.once("message", resolve).once("close", () => reject(new Error(`The batch of --seed ${batch.seed} crashed.`)));
    child.send(batch);
  });
}

const results: Result[] = [];

async function work(): Promise<void> {
  for (let batch = batches.shift(); batch; batch = batches.shift()) {
    const result = await playInChild(batch);
    results.push(result);
    if (result.failure ?? runs > BATCH_RUNS) console.log(result.failure ?? `  --seed ${batch.seed} held.`);
  }
}

await Promise.all(Array.from({ length: availableParallelism() }, work));
if (results.some(({ failure }) => failure)) process.exit(1);
const goals = results[0]?.goals ?? [];
const missing = goals.filter((goal) => results.every((result) => result.missing.includes(goal)));
const verdict = seek ? `had no failure that matches ${seek}` : "held every invariant";
console.log(`${Math.ceil(runs * SHARES[only ?? "clusters"])} schedules from --seed ${seed} ${verdict}.`);
console.log(
  missing.length === 0
    ? `They reached all ${goals.length} states, transitions and kinds of step.`
    : `Not reached: ${missing.join(", ")}.`,
);
