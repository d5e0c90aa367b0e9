import { FIRST_STATES, MACHINE } from "../../src/member/machine.js";

/** That page, with its state diagram drawn from the table that the machine runs on. */
export function withDiagram(page: string): string {
  const node = (state: string): string => (state === "Gone" ? "[*]" : state);
  const rows = [
    ["[*]", FIRST_STATES] as const,
    ...Object.entries(MACHINE).map(([state, { next }]) => [state, next] as const),
  ];
  const arrows = rows.flatMap(([from, next]) =>
    Object.entries(next).map(([to, when]) => `  ${from} --> ${node(to)}: ${when}\n`),
  );
  return page.replace(/(?<=stateDiagram-v2\n)[^`]*/, arrows.join(""));
}
