import { createHash, randomBytes } from "node:crypto";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Readable } from "node:stream";
import { afterEach, beforeEach, expect, test } from "@jest/globals";
import fc from "fast-check";
import { Checksum } from "../../src/agent/checksum.js";
import { fetchSnapshot } from "../../src/agent/fetch.js";
import { Folder } from "../../src/agent/folder.js";
import { save } from "../../src/agent/save.js";

const sha256 = (content: Buffer) => createHash("sha256").update(content);
function snapshotOf() {
  const body = randomBytes(2048);
  body.writeUInt32LE(0xed0cdaed, 16);
  return Buffer.concat([body, sha256(body).digest()]);
}
const GOOD = snapshotOf();

let root: string;
let store: Folder;
beforeEach(() => void (store = new Folder((root = mkdtempSync(join(tmpdir(), "quorate-snapshots-"))))));
afterEach(() => rmSync(root, { recursive: true }));

const names = async () => (await store.list("")).map(({ key }) => key).sort();
const keyOf = (day: number, folder = "c1") => `${folder}/203001${String(day).padStart(2, "0")}T000000Z.db`;
const pair = (key: string) => [key, key.replace(/db$/, "json")];

function saveOn(
  day: number,
  keep?: object,
  snapshot: () => AsyncIterable<Buffer> = () => Readable.from([GOOD]),
  clusterID = "c1",
) {
  const member: any = {
    list: async () => [],
    status: async () => ({ clusterID, revision: 7, version: "3.6.17" }),
    snapshot,
  };
  const time = `2030-01-${String(day).padStart(2, "0")}T00:00:00Z`;
  return save({ key: keyOf(day, clusterID), clusterID, time, keep, host: "m" } as any, member, store);
}

test("a snapshot is verified however it is cut into chunks", () =>
  fc.assert(
    fc.asyncProperty(fc.array(fc.nat(GOOD.length)), async (cuts) => {
      const ends = [0, ...cuts.sort((a, b) => a - b), GOOD.length];
      const checksum = new Checksum();
      await Readable.from(
        checksum.verifying(Readable.from(ends.slice(1).map((end, i) => GOOD.subarray(ends[i], end)))),
      ).toArray();
      expect(checksum.sha256).toBe(sha256(GOOD).digest("hex"));
    }),
    { seed: 1, numRuns: 100 },
  ));

async function* brokenOff() {
  yield GOOD.subarray(0, 512);
  throw new Error("connection lost");
}

test.each([
  ["ends before its checksum", () => Readable.from([GOOD.subarray(0, -32)]), /cut short/],
  ["has another checksum", () => Readable.from([GOOD.subarray(0, -32), Buffer.alloc(32)]), /damaged/],
  ["is empty", () => Readable.from([]), /no etcd snapshot/],
  ["breaks off", brokenOff, /connection lost/],
])("a stream that %s leaves no file, and prunes none", async (_, snapshot, cause) => {
  await saveOn(1, { count: 1 });
  await expect(saveOn(2, { count: 1 }, snapshot)).rejects.toThrow(cause);
  expect(await names()).toEqual(pair(keyOf(1)));
});

test("a file that reads back differently is taken away", async () => {
  store.read = async () => Readable.from([snapshotOf()]);
  await expect(saveOn(1)).rejects.toThrow("read back differs");
  expect(await names()).toEqual([]);
});

test("pruning takes only this cluster's scheduled backups, as they were written", async () => {
  await saveOn(1);
  await saveOn(2, { count: 9 }, undefined, "c2");
  for (const day of [3, 4, 5, 6]) await saveOn(day, { count: 9 });
  await store.write(keyOf(3), [Buffer.from("overwritten")]);
  await store.write(keyOf(2), [GOOD]);
  const before = await names();
  await store.write(`${keyOf(1)}.partial`, [GOOD]);
  expect((await saveOn(7, { count: 2 })).pruned).toEqual([keyOf(4), keyOf(5)]);
  expect(await names()).toEqual([...before.filter((key) => !/0[45]T/.test(key)), ...pair(keyOf(7))].sort());
  expect((await saveOn(20, { count: 9, maxAgeMs: 1 })).pruned).toEqual([keyOf(6), keyOf(7)]);
});

test("a restore takes a folder's newest, and refuses what does not fit", async () => {
  const newest = snapshotOf();
  await saveOn(9, undefined, () => Readable.from([newest]));
  await saveOn(1, undefined, undefined, "c2");
  const fetch = (more = {}) => {
    const task: any = { key: "", destination: { volume: { claimName: "v" } }, version: "3.6.1", ...more };
    return fetchSnapshot(task, store, join(root, "copy"));
  };
  expect([await fetch(), readFileSync(join(root, "copy")).equals(newest)]).toEqual([`volume://v/${keyOf(9)}`, true]);
  await expect(fetch({ version: "3.5.37" })).rejects.toThrow("it is from etcd 3.6.17");
  await store.write(keyOf(9), [GOOD]);
  await expect(fetch()).rejects.toThrow("its SHA-256 differs");
  await store.write("empty.db", []);
  await expect(fetch({ key: "empty.db", skipHashCheck: true })).rejects.toThrow("no etcd snapshot");
});
