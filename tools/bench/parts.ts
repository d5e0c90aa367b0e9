export interface Selection {
  /** Names of parts, with commas between them. */
  only?: string;
  /** The optional parts too. */
  isFull: boolean;
}

const partName = ({ title }: { title: string }): string => /^[\w-]*/.exec(title)?.[0] ?? "";

/** The benchmarks to run, or why the selection is wrong. A title begins with "PART:" or "PART (optional):". */
export function chooseParts<T extends { title: string }>(all: T[], { only, isFull }: Selection): T[] | string {
  if (only === undefined) return all.filter(({ title }) => isFull || !title.includes("(optional):"));
  const known = [...new Set(all.map(partName))].sort();
  const wanted = only.split(",");
  const unknown = wanted.find((name) => !known.includes(name));
  if (unknown !== undefined) return `The benchmark has no part "${unknown}". Its parts are ${known.join(", ")}.`;
  return all.filter((each) => wanted.includes(partName(each)));
}
