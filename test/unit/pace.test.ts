import { expect, test } from "@jest/globals";
import { Pace, type Mood } from "../../src/controller/pace.js";

function crowd(size: number, mood: Mood, random?: () => number) {
  const pace = new Pace(10, random);
  for (let n = 0; n < size; n++) pace.delayOf(`c${n}`, mood);
  return pace;
}

test.each([
  [1, "AtRest", 3000],
  [30, "AtRest", 3000],
  [1000, "AtRest", 100_000],
  [1, "Changing", 200],
  [25, "Changing", 500],
  [1000, "Changing", 1000],
  [1, "Waiting", 1000],
  [1000, "Waiting", 5000],
] as const)("each of %i clusters that are %s is polled every %i ms", (size, mood, ms) => {
  expect(crowd(size, mood).delayOf("c0", mood)).toBe(ms);
});

test("idle clusters do not slow a changing one down, and those that are gone count for nothing", () => {
  const pace = crowd(1000, "AtRest");
  expect(pace.delayOf("c0", "Changing")).toBe(200);
  for (let n = 100; n < 1000; n++) pace.forget(`c${n}`);
  expect(pace.delayOf("c1", "AtRest")).toBe(10_000);
});

test("clusters that come to rest together are spread over a whole turn", () => {
  const delays = [0, 1].map((luck) => crowd(1000, "Waiting", () => luck).delayOf("c0", "AtRest"));
  expect(delays).toEqual([3000, 100_000]);
});
