/** Runs the sides of a comparison, and prints what they measured. */

/** `npm run bench -- --rounds=N`. */
export const ROUNDS = Number(process.env.QUORATE_BENCH_ROUNDS ?? 3);
/** For work that takes minutes. */
export const LONG_ROUNDS = Math.ceil(ROUNDS / 3);
/** jest needs some limit. */
export const LIMIT_MS = 4 * 3_600_000;

export const say = (line: string): void => void process.stderr.write(`  ${line}\n`);

/** How long the work takes, in seconds. */
export async function timed(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return (performance.now() - start) / 1000;
}

/**
 * Runs each side once a round, and returns each side's results. The machine's speed drifts, so the order is reversed in
 * every other round. Each result is logged at once, so that a later failure does not lose it.
 */
export async function inTurn<Side extends string, Result>(
  work: string,
  sides: Record<Side, (round: number) => Promise<Result>>,
  rounds = ROUNDS,
): Promise<Record<Side, Result[]>> {
  const names = Object.keys(sides) as Side[];
  const results = Object.fromEntries(names.map((name) => [name, [] as Result[]])) as Record<Side, Result[]>;
  for (let round = 0; round < rounds; round++) {
    for (const name of round % 2 ? names.toReversed() : names) {
      const result = await sides[name](round);
      results[name].push(result);
      say(`${work}, ${name}: ${JSON.stringify(result)?.replaceAll(/(?<=\.\d{3})\d+/g, "")}`);
    }
  }
  return results;
}

export function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return ((sorted[(sorted.length - 1) >> 1] ?? NaN) + (sorted[sorted.length >> 1] ?? NaN)) / 2;
}

/** The median, then the least and the most. A single value stands alone. */
export function spread(values: number[], digits = 1): string {
  const [middle = "", least, most] = [median(values), Math.min(...values), Math.max(...values)].map((n) =>
    n.toFixed(digits),
  );
  return values.length > 1 ? `${middle} (${least} to ${most})` : middle;
}

export const ratio = (values: number[], base: number[]): string => (median(values) / median(base)).toFixed(2);

/** Three cells of a row: quorate's figure, the other side's, and the ratio of their medians. */
export const versus = (values: number[], base: number[], digits = 1): string[] => [
  spread(values, digits),
  spread(base, digits),
  ratio(values, base),
];

/** Prints a Markdown table for docs/performance.md. Tables go to stdout, and progress to stderr. */
export function printTable([head = [], ...rows]: string[][]): void {
  const widths = head.map((_, column) => Math.max(3, ...[head, ...rows].map((row) => row[column]?.length ?? 0)));
  const line = (row: string[]) => `| ${widths.map((width, column) => (row[column] ?? "").padEnd(width)).join(" | ")} |`;
  const rule = widths.map((width) => "-".repeat(width));
  process.stdout.write(`\n${[head, rule, ...rows].map(line).join("\n")}\n\n`);
}
