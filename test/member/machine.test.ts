import { readFileSync } from "node:fs";
import { expect, test } from "@jest/globals";
import { withDiagram } from "../../tools/generate/diagram.js";

test("the states and transitions are those that the architecture shows", () => {
  const page = readFileSync("docs/architecture.md", "utf8");
  expect(withDiagram(page)).toBe(page);
});
