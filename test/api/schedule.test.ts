import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { SCHEDULE_CHECKS } from "../../src/api/schedule.js";
import { BAD_SCHEDULES, isGood, schedules } from "../schedules.js";

/** The same pattern in JavaScript's syntax. */
const compile = (re2: string) => new RegExp(re2.replace(/^\(\?is?\)/, "").replaceAll("[:space:]", "\\s"), "is");
const CHECKS = SCHEDULE_CHECKS.map(({ when = "", unless = "[]", message }) => ({
  when: compile(when),
  unless: compile(unless),
  message,
}));
const refusals = (schedule: string) =>
  CHECKS.filter(({ when, unless }) => when.test(schedule) && !unless.test(schedule)).map(({ message }) => message);

test.each(BAD_SCHEDULES)("the schedule %s is refused", (schedule, message) => {
  expect([isGood(schedule), refusals(schedule).join()]).toEqual([false, expect.stringContaining(message)]);
});

test("no schedule that croner takes is refused, and nearly every other is", () => {
  const samples = fc.sample(schedules, { seed: 1, numRuns: 5000 });
  const good = new Set(samples.filter(isGood));
  const bad = samples.filter((each) => !good.has(each));
  expect(good.size).toBeGreaterThan(500);
  expect([...good].filter((each) => refusals(each).length > 0)).toEqual([]);
  expect(bad.filter((each) => refusals(each).length === 0).length).toBeLessThan(bad.length / 20);
});
