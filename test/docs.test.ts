import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "@jest/globals";
import { EVENTS, REASONS } from "../src/api/reasons.js";

const read = (path: string) => readFileSync(path, "utf8");
const pages = [
  "README.md",
  "CONTRIBUTING.md",
  "CHANGELOG.md",
  ...readdirSync("docs")
    .filter((name) => name.endsWith(".md"))
    .map((name) => join("docs", name)),
];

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

const anchorsOf = (page: string) =>
  [...read(page).matchAll(/^#+ (.*)/gm)].map(([, title = ""]) =>
    title
      .toLowerCase()
      .replaceAll(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

test.each(pages)("every link of %s leads somewhere", (page) => {
  const isBroken = ([, target, anchor]: string[]) => {
    const path = target ? join(dirname(page), target) : page;
    return !existsSync(path) || (anchor !== undefined && !anchorsOf(path).includes(anchor));
  };
  expect(
    [...read(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)].filter(isBroken).map(([link]) => link),
  ).toEqual([]);
});

test("some scenario applies each example", () => {
  const files = readdirSync("test/e2e", { recursive: true, encoding: "utf8" }).filter((path) => path.endsWith(".ts"));
  const scenarios = files.map((path) => read(join("test/e2e", path))).join();
  expect(readdirSync("deploy/examples").filter((name) => !scenarios.includes(`deploy/examples/${name}`))).toEqual([]);
});
