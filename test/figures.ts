import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";

interface Figure {
  figure: string;
  scenario: string;
  ms: number;
}

const seconds = (ms: number): string => (ms / 1000).toFixed(1);

/** Prints what the scenarios measured. No test asserts these times. */
export function printFigures(state: string): void {
  const path = join(state, "figures");
  if (!existsSync(path)) return;
  const figures = readFileSync(path, "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line) as Figure);
  console.log("\nMeasured, in seconds:");
  for (const name of new Set(figures.map(({ figure }) => figure))) {
    const rows = figures.filter(({ figure }) => figure === name).sort((a, b) => a.ms - b.ms);
    const [median, most] = [rows[Math.floor(rows.length / 2)]?.ms ?? 0, rows.at(-1)?.ms ?? 0];
    console.log(`  ${name}: median ${seconds(median)}, most ${seconds(most)}, of ${rows.length}`);
    console.log(`    ${rows.map(({ scenario, ms }) => `${scenario.slice(0, 16)} ${seconds(ms)}`).join("; ")}`);
  }
}
