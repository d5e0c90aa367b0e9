import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { readHistories } from "../../src/agent/history/histories.js";
import { MAX_REPLAY_MS, replayMs } from "../../src/agent/history/replay-time.js";
import { segmentKey, segmentsAmong } from "../../src/agent/history/segment-name.js";
import { snapshotsDue } from "../../src/agent/history/snapshots-due.js";
import { keptBy, planPruning } from "../../src/agent/retention.js";
import { at, keyOf, names, saveOn } from "./given.js";

const NOW = 1e12;
const LONG_AGO = NOW - 3_600_000;

/** The amount of one kind that alone takes that long to replay. */
function amountFor(kind: "last" | "keys" | "leases" | "bytes", seconds: number) {
  const msWith = (amount: number) => replayMs({ first: 1, last: 1, [kind]: amount } as any);
  return Math.round((seconds * 1000) / (msWith(2) - msWith(1)));
}

const snapshot = (revision: number, keptBy = "Retention") => ({ revision, keptBy, version: "3.6.17", upTo: {} });

/** The shipper gets nothing but the names. */
function due(snapshots: object[], spans: any[]) {
  const files = spans.map((span) => ({ key: segmentKey("c1", { time: LONG_AGO, ...span }, ".age"), size: span.size }));
  const own: any = { snapshots, segments: segmentsAmong(files) };
  return snapshotsDue({ own, target: { version: "3.6.17" }, shipped: spans.at(-1).last }, NOW);
}

const taking = (seconds: number, first: number, more = {}) => ({
  first,
  last: first + 9,
  keys: amountFor("keys", seconds),
  ...more,
});

test.each(["last", "keys", "leases", "bytes"] as const)("more than a minute of %s calls for a snapshot", (kind) => {
  const span = (seconds: number) => ({ first: 2, last: 2, keys: 1, [kind]: amountFor(kind, seconds) });
  const slowFrom = (seconds: number) =>
    due([snapshot(1)], [kind === "last" ? { ...span(seconds), keys: undefined } : span(seconds)]).slowReplayFrom;
  expect([slowFrom(59), slowFrom(61)]).toEqual([undefined, 1]);
});

test("a segment whose name has no amounts counts by its file's size", () => {
  const slowFrom = (seconds: number) =>
    due([snapshot(1)], [{ first: 2, last: 2, size: amountFor("bytes", seconds) }]).slowReplayFrom;
  expect([slowFrom(59), slowFrom(61)]).toEqual([undefined, 1]);
});

test("a snapshot is asked for early while the writes go on", () => {
  expect(due([snapshot(1)], [taking(35, 2)]).slowReplayFrom).toBeUndefined();
  expect(due([snapshot(1)], [taking(35, 2, { time: NOW })]).slowReplayFrom).toBe(1);
});

test("the replay counts from the last snapshot that no user keeps, and counts no revision twice", () => {
  const spans = [taking(40, 2), taking(40, 12), taking(40, 12), taking(15, 22)];
  expect(due([snapshot(1), snapshot(11, "Window")], spans)).toEqual({ needsSnapshot: false });
  expect(due([snapshot(1), snapshot(11, "User")], spans).slowReplayFrom).toBe(1);
  expect(due([snapshot(1, "User")], spans).slowReplayFrom).toBe(1);
});

test("without a schedule, the snapshots that retention counts are still taken", () => {
  const spans = Array.from({ length: 8640 }, (_, i) => ({ first: i + 2, last: i + 2 }));
  expect(due([snapshot(1), snapshot(8000, "Window")], spans).needsSnapshot).toBe(true);
  expect(due([snapshot(1), snapshot(8000)], spans).needsSnapshot).toBe(false);
});

test("snapshots for the replay displace nothing, and go with the segments that they serve", async () => {
  const keep = { count: 2 };
  const segment = (day: number) => segmentKey("c1", { first: day * 10 + 1, last: day * 10 + 10, time: NOW }, "");
  const files = async () => (await names()).filter((key) => !key.endsWith(".json"));
  for (let day = 1; day < 8; day++) await at.store.write(segment(day), []);
  for (let day = 1; day < 8; day++) await saveOn(day, day % 3 === 1 && day < 7 ? { keep } : { forReplay: true });
  const days = [1, 2, 3, 4, 5, 6, 7];
  expect(await files()).toEqual([...days.map((day) => keyOf(day)), ...days.map(segment)]);
  expect((await readHistories(at.store, ""))[0]!.snapshots[1]!.keptBy).toBe("Window");
  await saveOn(8, { keep });
  expect(await files()).toEqual([...[4, 5, 6, 7, 8].map((day) => keyOf(day)), ...[4, 5, 6, 7].map(segment)]);
  expect(await names()).toHaveLength(14);
});

test("pruning leaves the window as it would be without those snapshots, with a base within a minute of each moment", () => {
  const Step = fc.record({ kind: fc.constantFrom("scheduled", "forShipper", "forReplay"), ms: fc.nat(MAX_REPLAY_MS) });
  const Keep = fc.record({ count: fc.integer({ min: 1, max: 4 }), maxAgeMs: fc.constantFrom(undefined, 3000, 9000) });
  const play = (steps: any[], keep, withReplay: boolean) => {
    const segments = { ends: steps.map((_, i) => i), replayMs: steps.map(({ ms }) => ms) };
    let stored: any[] = [];
    let start = 0;
    for (const [revision, { kind }] of steps.entries()) {
      const time = new Date(revision * 1000).toISOString();
      const own: any = { key: `s${revision}`, description: { revision, time, [kind]: true } };
      const plan = kind === "forReplay" ? undefined : planPruning(own, stored, segments, { time, keep });
      if (plan || withReplay) stored = [own, ...stored.filter((each) => !plan?.snapshots.includes(each))];
      start = Math.max(start, plan?.segmentsUpTo ?? 0);
    }
    return { start, descriptions: stored.map(({ description }) => description).reverse() };
  };
  fc.assert(
    fc.property(fc.array(Step, { maxLength: 30, size: "max" }), Keep, (steps, keep) => {
      const [{ start, descriptions }, without] = [play(steps, keep, true), play(steps, keep, false)];
      const scheduled = (all: any[]) => all.filter((each) => each.scheduled);
      expect([start, scheduled(descriptions)]).toEqual([without.start, scheduled(without.descriptions)]);
      expect(descriptions.filter((each) => keptBy(each) === "Window" && each.revision < start)).toEqual([]);
      for (const [i, { revision }] of descriptions.slice(1).entries()) {
        const between = steps.slice(descriptions[i].revision + 1, revision + 1);
        expect(between.reduce((sum, { ms }) => sum + ms, 0)).toBeLessThanOrEqual(MAX_REPLAY_MS);
      }
    }),
    { seed: 1, numRuns: 500 },
  );
});

test("a snapshot for the replay goes when its segments are beyond the limit", () => {
  const candidate = (revision: number, kind: string): any => ({
    key: `s${revision}`,
    description: { revision, time: "2030-01-01T00:00:00Z", [kind]: true },
  });
  const ends = Array.from({ length: 300_100 }, (_, i) => i + 1);
  const earlier = [candidate(150, "forReplay"), candidate(50, "forReplay"), candidate(1, "scheduled")];
  const task = { time: "2030-01-01T00:00:00Z", keep: { count: 9 } };
  expect(planPruning(candidate(300_100, "scheduled"), earlier, { ends, replayMs: [] }, task)).toMatchObject({
    snapshots: [earlier[1]],
    segmentsUpTo: 100,
  });
});

test("a listing reads only the descriptions that are new", async () => {
  const cache = new Map();
  const read = at.store.read.bind(at.store);
  await saveOn(1);
  await readHistories(at.store, "", cache);
  await saveOn(2);
  const keys: string[] = [];
  at.store.read = (key) => (keys.push(key), read(key));
  expect((await readHistories(at.store, "", cache))[0]!.snapshots).toHaveLength(2);
  expect(keys).toEqual([keyOf(2).replace(/db$/, "json")]);
});
