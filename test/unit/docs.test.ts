import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "@jest/globals";
import { EVENTS, REASONS } from "../../src/api/reasons.js";

const read = (path: string) => readFileSync(path, "utf8");
const pages = ["README.md", ...readdirSync("docs").map((name) => join("docs", name))];

test("every reason has an entry that says what it means, what quorate does and what to check", () => {
  const rows = read("docs/troubleshooting.md")
    .split("\n")
    .map((line) =>
      line
        .split("|")
        .slice(1, -1)
        .map((cell) => cell.trim()),
    );
  const explained = rows.filter((cells) => cells.length === 4 && cells.every(Boolean)).map(([reason]) => reason);
  expect(REASONS.filter((reason) => !explained.includes(`\`${reason}\``))).toEqual([]);
});

test("every event is documented", () => {
  expect(Object.keys(EVENTS).filter((reason) => !read("docs/operations.md").includes(`\`${reason}\``))).toEqual([]);
});

test.each(pages)("every link of %s leads somewhere", (page) => {
  const targets = [...read(page).matchAll(/\]\((?!https?:)([^)#]+)/g)].map(([, path = ""]) =>
    join(dirname(page), path),
  );
  expect(targets.filter((path) => !existsSync(path))).toEqual([]);
});
