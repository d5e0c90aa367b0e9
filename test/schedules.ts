/** Cron schedules, good and bad, and croner's verdict on each. */
import { Cron } from "croner";
import fc from "fast-check";

export function isGood(schedule: string): boolean {
  try {
    return new Cron(schedule.trim(), { mode: "5-part", utcOffset: 0 }).nextRun(new Date("2030-01-01")) !== null;
  } catch {
    return false;
  }
}

const often = <T>(usual: fc.Arbitrary<T>, rare: fc.Arbitrary<T>, weight = 8) =>
  fc.oneof({ arbitrary: usual, weight }, { arbitrary: rare, weight: 1 });

function field(min: number, max: number, { names = [], words = [], suffixes = [] }: Record<string, string[]> = {}) {
  const number = often(fc.integer({ min, max }), fc.constantFrom(0, max, max + 1, 99)).chain((n) =>
    fc.constantFrom(`${n}`, `${n}`, `${n}`, `0${n}`),
  );
  const value = names.length > 0 ? fc.oneof(number, fc.mixedCase(fc.constantFrom(...names))) : number;
  const range = fc.tuple(value, value).map((ends) => ends.join("-"));
  const stepped = fc.tuple(often(fc.oneof(fc.constant("*"), range), value), number).map((parts) => parts.join("/"));
  const plain = fc.oneof(fc.constantFrom("*", "?", ...words), value, range, stepped);
  const item = fc.tuple(plain, often(fc.constant(""), fc.constantFrom("x", ",", ...suffixes), 5));
  const list = fc.array(item, { minLength: 1, maxLength: 2 }).map((items) => items.map((it) => it.join("")).join(","));
  return fc.oneof(fc.constant("*"), list);
}

const fields = fc.tuple(
  field(0, 59),
  field(0, 23),
  field(1, 31, { words: ["L", "lw", "15W", "30", "31"], suffixes: ["W", "L"] }),
  field(1, 12, { names: "jan feb mar apr may jun jul aug sep oct nov dec".split(" ") }),
  field(0, 7, {
    names: "sun mon tue wed thu fri sat".split(" "),
    words: ["+1", "+*"],
    suffixes: ["L", "#1", "#5", "#6", "#0", "#l", "#02"],
  }),
);
const space = often(fc.constant(" "), fc.constantFrom("  ", "\t", "\n"));
const nickname = fc.mixedCase(
  fc.constantFrom("@yearly", "@annually", "@monthly", "@weekly", "@daily", "@midnight", "@hourly", "@reboot"),
);

export const schedules = fc
  .tuple(
    often(
      fc.tuple(fields, space).map(([parts, gap]) => parts.join(gap)),
      nickname,
      30,
    ),
    often(fc.constant(""), space),
  )
  .map((parts) => parts.join(""));

export const BAD_SCHEDULES = [
  ["61 * * * *", "the minute, the first field, must be from 0 to 59"],
  ["*/0 * * * *", "the minute"],
  ["0/15 * * * *", "or */2"],
  ["0 25 * * *", "the hour, the second field, must be from 0 to 23"],
  ["0 0 0 * *", "the day, the third field"],
  ["0 0 1 13 *", "the month, the fourth field"],
  ["0 0 * * MONDAY", "the weekday, the fifth field"],
  ["0 22-2 * * *", "a range must go from the lower value to the higher"],
  ["0 0 * * FRI-MON", "a range must go from the lower value to the higher"],
  ["0 0 30 2 *", "that month never has that day"],
  ["0 0 31 4,JUN *", "that month never has that day"],
  ["@often", "must have cron's five fields"],
  ["0 0 * * * *", "must have cron's five fields"],
  ["CRON_TZ=Europe/Oslo 0 3 * * *", "must have no time zone"],
];
