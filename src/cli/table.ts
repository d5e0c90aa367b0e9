import { stripControls } from "./context.js";

type Cell = string | number | undefined;

/** Formats rows as aligned columns. `decorate` may colour a cell, which does not count toward its width. */
export function alignColumns(
  rows: Cell[][],
  decorate: (cell: string, row: number, column: number) => string = (cell) => cell,
): string[] {
  const texts = rows.map((row) => row.map((cell) => stripControls(String(cell ?? "-"))));
  const widths = (texts[0] ?? []).map((_, i) => Math.max(...texts.map((row) => row[i]?.length ?? 0)));
  return texts.map((row, n) =>
    row
      .map((cell, i) => decorate(cell, n, i) + " ".repeat((widths[i] ?? 0) - cell.length))
      .join("   ")
      .trimEnd(),
  );
}
