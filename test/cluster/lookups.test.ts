import { afterEach, beforeEach, expect, jest, test } from "@jest/globals";
import { cachedLookup } from "../../src/cluster/observe/lookups.js";

const cache = () => cachedLookup<string | undefined>({ ttl: 1000, failureTTL: 5000 });
beforeEach(() => void jest.useFakeTimers());
afterEach(() => void jest.useRealTimers());

test("callers share a lookup that is in flight, however long it takes", async () => {
  const get = cache();
  const lookup = jest.fn(() => new Promise<string>((resolve) => setTimeout(resolve, 3000, "found")));
  const first = get("key", lookup);
  jest.advanceTimersByTime(2000);
  const second = get("key", lookup);
  jest.advanceTimersByTime(1000);
  expect([await first, await second, lookup.mock.calls.length]).toEqual(["found", "found", 1]);
});

test.each([
  ["a result", () => Promise.resolve("old"), "old", 1000],
  ["an undefined result", () => Promise.resolve(undefined), undefined, 1000],
  ["a failure", () => Promise.reject(new Error("refused")), undefined, 5000],
])("%s is kept for its time, and only for its key", async (_, lookup, kept, ms) => {
  const get = cache();
  const fresh = () => Promise.resolve("new");
  expect([await get("key", lookup), await get("other", fresh)]).toEqual([kept, "new"]);
  jest.advanceTimersByTime(ms - 1);
  expect(await get("key", fresh)).toBe(kept);
  // Only the clock moves here: an entry expires even if no timer has run.
  jest.setSystemTime(Date.now() + 2);
  expect(await get("key", fresh)).toBe("new");
  jest.advanceTimersByTime(1001);
  expect(await get("key", () => Promise.resolve("newer"))).toBe("newer");
});
