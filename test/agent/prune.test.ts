import { expect, test } from "@jest/globals";
import { segmentKey } from "../../src/agent/history/segment-name.js";
import { prune } from "../../src/agent/prune.js";
import { list, type Item } from "../../src/agent/stores/store.js";
import { at, keyOf, names, saveOn } from "./given.js";

const keep = { count: 2 };
const stamp = (day: number) => keyOf(day).slice(3, -3);
const days = async () => (await names()).flatMap((key) => /(\d\d)T000000Z\.db$/.exec(key)?.[1] ?? []).map(Number);
const segment = (last: number, folder = "c1") => segmentKey(folder, { first: last, last, time: 1e12 + last }, "");
const segments = async () => (await names()).filter((key) => key.includes("/changes/"));
/** Azure refuses with a status that elsewhere means "try again". */
const locked = () => Object.assign(new Error("it is locked"), { statusCode: 409 });

function refuse(isLocked: (key: string) => boolean) {
  const remove = at.store.delete.bind(at.store);
  at.store.delete = (key) => (isLocked(key) ? Promise.reject(locked()) : remove(key));
  return () => (at.store.delete = remove);
}

test("the shipper's snapshots displace no scheduled one, nor the segments that it needs", async () => {
  for (const last of [5, 15, 45]) await at.store.write(segment(last), []);
  for (const day of [1, 2]) await saveOn(day, { keep });
  for (const day of [3, 4, 5, 6]) await saveOn(day, { keep, forShipper: true });
  expect([await days(), await segments()]).toEqual([
    [1, 2, 5, 6],
    [segment(15), segment(45)],
  ]);
  await saveOn(7, { keep });
  expect(await days()).toEqual([2, 5, 6, 7]);
  await saveOn(8, { keep });
  expect([await days(), await segments()]).toEqual([[7, 8], []]);
});

test("without a schedule, the shipper's snapshots expire by count and by age", async () => {
  for (const day of [1, 2, 3]) await saveOn(day, { keep, forShipper: true });
  expect(await days()).toEqual([2, 3]);
  await saveOn(9, { keep: { ...keep, maxAgeMs: 1 }, forShipper: true });
  expect(await days()).toEqual([9]);
});

test("a shipper's snapshot whose description calls it scheduled is not counted as one", async () => {
  for (const day of [1, 2, 3, 4]) await saveOn(day, { keep: { count: 9 } });
  const { pruned } = await saveOn(5, { keep, shipperStamps: [2, 3, 4].map(stamp) });
  expect([await days(), pruned]).toEqual([[1, 3, 4, 5], [[stamp(2), stamp(2)]]]);
});

test("pruning goes on past files that the store refuses to delete, and takes them once it may", async () => {
  for (const last of [1, 2, 3, 45]) await at.store.write(segment(last), []);
  for (const day of [1, 2, 3, 4]) await saveOn(day, { keep: { count: 9 } });
  const unlock = refuse((key) => [keyOf(2), segment(1), keyOf(1).replace(/db$/, "json")].includes(key));
  const { pruned, warning } = await saveOn(5, { keep });
  expect([await days(), await segments(), warning]).toEqual([
    [2, 4, 5],
    [segment(1), segment(45)],
    "Older backups could not be pruned yet: it is locked.",
  ]);
  expect(pruned).toEqual([
    ["", stamp(1)],
    [stamp(3), stamp(3)],
  ]);
  unlock();
  await saveOn(6, { keep });
  expect(await names()).toEqual([5, 6].flatMap((day) => [keyOf(day), keyOf(day).replace(/db$/, "json")]));
});

test.each([0, 1, 2, 3, 4, 5])("pruning that is cut off after %d deletions has taken nothing kept", async (limit) => {
  for (const last of [15, 25, 35, 45]) await at.store.write(segment(last), []);
  for (const day of [1, 2, 3]) await saveOn(day, { keep: { count: 9 } });
  let deletions = 0;
  refuse((key) => !key.endsWith(".unverified") && deletions++ >= limit);
  await saveOn(4, { keep });
  expect(await names()).toEqual(expect.arrayContaining([keyOf(3), keyOf(4), segment(35), segment(45)]));
});

/** Adds that many segments to the listing, without files. */
function pretend(counts: Record<string, number>) {
  const pages = at.store.pages.bind(at.store);
  at.store.pages = async function* (below: string) {
    yield* pages(below);
    for (const [folder, count] of Object.entries(counts))
      for (let done = 0; done < count; done += 1000)
        yield Array.from({ length: 1000 }, (_, i): Item => ({
          key: segment(done + i + 1, folder),
          size: 0,
          modified: 0,
        }));
  };
}

test("a history of more than 300,000 segments loses its oldest, and the backup says so", async () => {
  pretend({ c1: 302_000 });
  const deleted: string[] = [];
  at.store.delete = async (key) => void deleted.push(key);
  const own: any = { revision: 302_000, time: "2030-01-01T00:00:00Z", scheduled: true };
  const { warning } = await prune(at.store, { key: keyOf(1), time: own.time, keep } as any, own);
  expect([deleted.length, deleted.sort().at(-1)]).toEqual([2000, segment(2000)]);
  expect(warning).toMatch(/Only the newest 300000 segments are kept/);
}, 300_000);

test("a lock on many segments costs few requests", async () => {
  await saveOn(1, { keep });
  pretend({ c1: 20_000 });
  const tried: string[] = [];
  refuse((key) => key.includes("/changes/") && tried.push(key) > 0 && key <= segment(18_500));
  const own: any = { revision: 20_000, time: "2030-01-02T00:00:00Z", scheduled: true };
  await prune(at.store, { key: keyOf(2), time: own.time, keep: { count: 1 } } as any, own);
  expect(tried.filter((key) => key > segment(18_500))).toHaveLength(1500);
  expect(tried.length).toBeLessThan(4000);
});

test("a listing of too many segments leaves out the oldest, and keeps each history's newest", async () => {
  pretend({ old: 11_000, new: 330_000 });
  const keys = (await list(at.store, "")).map(({ key }) => key);
  const [first, last] = [keys.indexOf(segment(1001, "old")), keys.at(-1)];
  expect([keys.length, keys[0], first, last]).toEqual([
    320_000,
    segment(20_001, "new"),
    310_000,
    segment(11_000, "old"),
  ]);
}, 300_000);

test("a listing that never ends is refused", async () => {
  function* pages() {
    for (;;) yield [];
  }
  await expect(list({ pages } as any, "a")).rejects.toThrow("more than the limit of 100000 pages");
});
