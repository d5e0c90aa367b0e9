import { expect, test } from "@jest/globals";
import { History } from "./chaos/history.js";

test.each([
  ["nothing", (history) => history.read(1, 1, "c"), []],
  ["a lost write", (history) => history.swapped(2, "a"), ["the write of 2 by a is lost"]],
  ["a fork", (history) => history.swapped(1, "b"), ["the write of 1 by b is lost"]],
  ["a stale read", (history) => history.read(0, history.highest, "c"), ["a read gave 0 after 1 was known"]],
  ["a second cluster", (history) => history.read(1, 1, "d"), ["2 cluster IDs answered"]],
])("the chaos run's checker finds %s", (_, happen, violations) => {
  const history = new History();
  history.read(0, 0, "c");
  history.swapped(1, "a");
  happen(history);
  expect(history.violations(new Map([[1, "a"]]))).toEqual(violations);
});
