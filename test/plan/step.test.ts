import { join } from "node:path";
import { expect, test } from "@jest/globals";
import ts from "typescript";
import { ROOT } from "../../tools/lab/root.js";

const LINES = [
  'import { guard } from "./guard.js";',
  'import type { Step } from "../plan/step.js";',
  "declare const [observed, { member }]: Parameters<typeof guard>;",
  'const approved = guard(observed, { kind: "RemoveMember", member }).step;',
  "export const guarded: Step | undefined = approved;",
  'export const plain: Step = { kind: "RemoveMember", member };',
  'export const changed: Step | undefined = approved && { ...approved, kind: "DeletePVC", member };',
];

test("a disruption compiles as a step only as the guard returned it", () => {
  const file = join(ROOT, "src/member/trial.ts");
  const options = { strict: true, module: ts.ModuleKind.NodeNext, target: ts.ScriptTarget.ES2023, types: [] };
  const host = ts.createCompilerHost(options);
  const readFile = host.readFile;
  host.readFile = (path) => (path === file ? LINES.join("\n") : readFile(path));
  const program = ts.createProgram([file], options, host);
  const source = program.getSourceFile(file)!;
  const refused = program
    .getSemanticDiagnostics(source)
    .map(({ start = 0 }) => LINES[source.getLineAndCharacterOfPosition(start).line]);
  expect(refused).toEqual(LINES.slice(-2));
});
