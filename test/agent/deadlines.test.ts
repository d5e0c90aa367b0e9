import { buffer } from "node:stream/consumers";
import { afterEach, beforeEach, expect, jest, test } from "@jest/globals";
import { isPermanent } from "../../src/agent/errors.js";
import { withDeadlines } from "../../src/agent/stores/deadlines.js";
import { list, type Store } from "../../src/agent/stores/store.js";

beforeEach(() => void jest.useFakeTimers());
afterEach(() => void jest.useRealTimers());

const never = () => new Promise<never>(() => undefined);
async function* thenSilent<T>(first: T) {
  yield first;
  await never();
}
const SILENT: Store = { write: never, read: never, pages: () => thenSilent([]), delete: never, sweep: never };

async function outcome(call: Promise<unknown>, ms = 200_000): Promise<any> {
  const settled = call.catch((error) => error);
  await jest.advanceTimersByTimeAsync(ms);
  return settled;
}

test.each<[string, (store: Store) => Promise<unknown>]>([
  ["an upload", (store) => store.write("a", [])],
  ["a download", (store) => store.read("a")],
  ["a listing", (store) => list(store, "a")],
  ["a listing", (store) => store.sweep!("a", () => true)],
  ["a deletion", (store) => store.delete("a")],
])("%s that gets no response fails, and may be tried again", async (what, call) => {
  const error = await outcome(call(withDeadlines(SILENT)));
  expect([error.message, isPermanent(error)]).toEqual([`the store did not respond to ${what} for 45 s`, false]);
});

test("a download that falls silent half way fails", async () => {
  const file = await withDeadlines({ ...SILENT, read: async () => thenSilent(Buffer.of(1)) }).read("a");
  expect((await outcome(buffer(file!))).message).toBe("the store sent nothing for 30 s");
});

test("a slow upload may take as long as it makes progress, and one that was given up does not complete", async () => {
  const completed: string[] = [];
  const store = withDeadlines({
    ...SILENT,
    async write(key, source) {
      for await (const part of source) await new Promise((resolve) => setTimeout(resolve, Number(key), part));
      completed.push(key);
    },
  });
  const parts = Array<Buffer>(5).fill(Buffer.alloc(8 * 2 ** 20));
  expect(await outcome(store.write("100000", parts), 1e6)).toBeUndefined();
  expect((await outcome(store.write("130000", parts), 1e6)).message).toMatch(/an upload for 120 s/);
  expect(completed).toEqual(["100000"]);
});

test("calls that hang do not pile up: the error becomes one that restarts the shipper", async () => {
  const store = withDeadlines(SILENT);
  const lasting: boolean[] = [];
  for (let n = 0; n < 33; n++) lasting.push(isPermanent(await outcome(store.delete("a"))));
  expect(lasting.indexOf(true)).toBe(32);
});
