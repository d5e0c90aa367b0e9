/** Prints what a benchmark measured. */
export function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return ((sorted[(sorted.length - 1) >> 1] ?? NaN) + (sorted[sorted.length >> 1] ?? NaN)) / 2;
}

/** The median, then the least and the most. */
export function spread(values: number[], digits = 1): string {
  const [middle, least, most] = [median(values), Math.min(...values), Math.max(...values)].map((n) =>
    n.toFixed(digits),
  );
  return `${middle} (${least} to ${most})`;
}

export const ratio = (values: number[], base: number[]): string => (median(values) / median(base)).toFixed(2);

export const say = (line: string): void => void process.stderr.write(`  ${line}\n`);

export function printTable(rows: string[][]): void {
  const width = (column: number): number => Math.max(...rows.map((row) => row[column]?.length ?? 0));
  for (const row of rows) say(`| ${row.map((cell, column) => cell.padEnd(width(column))).join(" | ")} |`);
}

/** `npm run bench -- --rounds=N`. */
export const ROUNDS = Number(process.env.QUORATE_BENCH_ROUNDS ?? 5);
/** jest needs some limit. */
export const LIMIT_MS = 4 * 3_600_000;
