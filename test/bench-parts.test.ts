import { expect, test } from "@jest/globals";
import { chooseParts } from "../tools/bench/parts.js";

const ALL = ["joins: slow", "joins: fast", "fleet (optional): cost", "fleet-idle (optional): joins nothing"].map(
  (title) => ({ title }),
);

test.each([
  [undefined, false, [0, 1]],
  [undefined, true, [0, 1, 2, 3]],
  ["joins", false, [0, 1]],
  ["fleet", false, [2]],
  ["fleet-idle,joins", false, [0, 1, 3]],
])("the benchmark with --only=%s and --full=%s runs %j", (only, isFull, chosen) => {
  expect(chooseParts(ALL, { only, isFull })).toEqual(chosen.map((n) => ALL[n]));
});

test("an unknown part of the benchmark is refused with the list of parts", () => {
  expect(chooseParts(ALL, { only: "joins,flet", isFull: false })).toBe(
    'The benchmark has no part "flet". Its parts are fleet, fleet-idle, joins.',
  );
});
