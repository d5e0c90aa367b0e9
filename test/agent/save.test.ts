import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { expect, test } from "@jest/globals";
import { generateIdentity, identityToRecipient } from "age-encryption";
import fc from "fast-check";
import { wholeSnapshot } from "../../src/agent/checksum.js";
import { segmentKey } from "../../src/agent/history/segment-name.js";
import { at, fetched, GOOD, keyOf, names, saveOn, snapshotOf } from "./given.js";

const pair = (key: string) => [key, key.replace(/db$/, "json")];

test("a snapshot is verified however it is cut into chunks", () =>
  fc.assert(
    fc.asyncProperty(fc.array(fc.nat(GOOD.length)), async (cuts) => {
      const ends = [0, ...cuts.sort((a, b) => a - b), GOOD.length];
      const chunks = Readable.from(ends.slice(1).map((end, i) => GOOD.subarray(ends[i], end)));
      expect((await buffer(wholeSnapshot(chunks))).equals(GOOD)).toBe(true);
    }),
    { seed: 1, numRuns: 100 },
  ));

async function* brokenOff() {
  yield GOOD.subarray(0, 512);
  throw new Error("connection lost");
}

const BAD_STREAMS = [
  ["ends before its checksum", () => Readable.from([GOOD.subarray(0, -32)]), /cut short/],
  ["has another checksum", () => Readable.from([GOOD.subarray(0, -32), Buffer.alloc(32)]), /damaged/],
  ["is empty", () => Readable.from([]), /not an etcd snapshot/],
  ["breaks off", brokenOff, /connection lost/],
] as const;

test.each(BAD_STREAMS)("a stream that %s leaves no file, and prunes none", async (_, snapshot, cause) => {
  const recipients = [await identityToRecipient(await generateIdentity())];
  await saveOn(1, { keep: { count: 1 } });
  for (const ending of ["", ".gz", ".age", ".gz.age"])
    await expect(saveOn(2, { keep: { count: 1 }, snapshot, ending, recipients })).rejects.toThrow(cause);
  expect(await names()).toEqual(pair(keyOf(1)));
});

test("a file that reads back differently is taken away", async () => {
  at.store.read = async () => Readable.from([snapshotOf()]);
  await expect(saveOn(1)).rejects.toThrow("read back differs");
  expect(await names()).toEqual([]);
});

test("pruning takes only this cluster's scheduled backups, as they were written", async () => {
  await saveOn(1);
  await saveOn(2, { keep: { count: 9 }, clusterID: "c2" });
  for (const day of [3, 4, 5, 6]) await saveOn(day, { keep: { count: 9 }, ending: day === 4 ? ".gz" : "" });
  await at.store.write(keyOf(3), [Buffer.from("overwritten")]);
  await at.store.write(keyOf(2), [GOOD]);
  const before = await names();
  await at.store.write(`${keyOf(1)}.partial`, [GOOD]);
  expect((await saveOn(7, { keep: { count: 2 } })).pruned).toEqual([["20300104T000000Z", "20300105T000000Z"]]);
  expect(await names()).toEqual([...before.filter((key) => !/0[45]T/.test(key)), ...pair(keyOf(7))].sort());
  expect((await saveOn(20, { keep: { count: 9, maxAgeMs: 1 } })).pruned).toEqual([
    ["20300106T000000Z", "20300107T000000Z"],
  ]);
});

test("what cannot be pruned yet is no failure", async () => {
  await saveOn(1, { keep: { count: 1 } });
  at.store.delete = () => Promise.reject(new Error("it is under retention"));
  const { pruned, warning } = await saveOn(2, { keep: { count: 1 } });
  expect([pruned, warning]).toEqual([undefined, "Older backups could not be pruned yet: it is under retention."]);
});

test("pruning keeps every change that the oldest kept snapshot lacks", async () => {
  const segments = [
    [5, 10],
    [11, 19],
    [20, 21],
    [22, 35],
  ].map(([first, last]) => segmentKey("c1", { first, last, time: 1e12 }, ""));
  const left = async () => (await names()).filter((key) => key.includes("changes"));
  for (const key of segments) await at.store.write(key, []);
  for (const day of [1, 2]) await saveOn(day, { keep: { count: 2 } });
  expect(await left()).toEqual(segments);
  await saveOn(3, { keep: { count: 2 } });
  expect(await left()).toEqual(segments.slice(2));
});

test("a snapshot that was never verified prunes nothing, is not restored, and goes with the next good one", async () => {
  await saveOn(1, { keep: { count: 2 } });
  expect(
    await saveOn(2, { keep: { count: 1 }, isRestored: true, snapshot: () => Readable.from([snapshotOf()]) }),
  ).toBeUndefined();
  expect([(await fetched()).equals(GOOD), await names()]).toEqual([
    true,
    [...pair(keyOf(1)), keyOf(2), keyOf(2).replace(/db$/, "unverified")],
  ]);
  await saveOn(3, { keep: { count: 2 } });
  expect(await names()).toEqual([...pair(keyOf(1)), ...pair(keyOf(3))]);
});
