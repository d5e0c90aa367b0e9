import { readdirSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { crc32, deflateRawSync, gzipSync } from "node:zlib";
import { describe, expect, test } from "@jest/globals";
import { generateIdentity, identityToRecipient } from "age-encryption";
import fc from "fast-check";
import { isPermanent } from "../../src/agent/errors.js";
import { fetchSnapshot } from "../../src/agent/fetch.js";
import { segmentKey } from "../../src/agent/history/segment-name.js";
import { clockRevision } from "../../src/api/revision-clock.js";
import { at, fetched, GOOD, keyOf, saveOn, snapshotOf, stored } from "./given.js";

test("a restore takes a folder's newest, and refuses what does not fit", async () => {
  const newest = snapshotOf();
  await saveOn(9, { snapshot: () => Readable.from([newest]) });
  await saveOn(1);
  expect((await fetched()).equals(newest)).toBe(true);
  await expect(fetched({ version: "3.5.37" })).rejects.toThrow(`volume://v/${keyOf(9)}: it is from etcd 3.6.17`);
  await at.store.write(keyOf(9), [GOOD]);
  await expect(fetched()).rejects.toThrow("its SHA-256 differs");
  await at.store.write("empty.db", []);
  await expect(fetched({ key: "empty.db", skipHashCheck: true })).rejects.toThrow("not an etcd snapshot");
});

function zipOf(files: Record<string, Buffer>) {
  const numbers = (size: 2 | 4, ...values: number[]) =>
    Buffer.concat(values.map((value) => Buffer.from(Uint32Array.of(value).buffer, 0, size)));
  const [entries, directory]: Buffer[][] = [[], []];
  for (const [name, content] of Object.entries(files)) {
    const packed = deflateRawSync(content);
    const shared = Buffer.concat([
      numbers(2, 20, 0, 8, 0, 33),
      numbers(4, crc32(content), packed.length, content.length),
      numbers(2, name.length, 0),
    ]);
    directory.push(
      numbers(4, 0x02014b50),
      numbers(2, 20),
      shared,
      numbers(2, 0, 0, 0),
      numbers(4, 0, Buffer.concat(entries).length),
      Buffer.from(name),
    );
    entries.push(numbers(4, 0x04034b50), shared, Buffer.from(name), packed);
  }
  const [body, index, count] = [Buffer.concat(entries), Buffer.concat(directory), Object.keys(files).length];
  return Buffer.concat([
    body,
    index,
    numbers(4, 0x06054b50),
    numbers(2, 0, 0, count, count),
    numbers(4, index.length, body.length),
    numbers(2, 0),
  ]);
}

test("a fetch reports the history, and how far it can be ahead of the revision clock", async () => {
  const fetch = () => fetchSnapshot({ key: "", destination: {} } as any, at.store, at.work, {});
  await saveOn(1);
  expect(await fetch()).toMatchObject({ source: { clusterID: "c1" }, hasChanges: false, revisionOffset: 10 });
  const lineage = { ancestors: [] };
  await saveOn(2, { lineage });
  expect(await fetch()).toMatchObject({ source: { lineage }, time: Date.parse("2030-01-02"), revisionOffset: 0 });
  const revision = 2 * clockRevision(Date.now());
  await at.store.write(segmentKey("c1", { first: revision, last: revision, time: Date.now() }, ""), []);
  expect((await fetch()).revisionOffset + clockRevision(Date.now())).toBeGreaterThan(revision);
});

describe("snapshots as other tools keep them", () => {
  const [OLD, TEXT] = [snapshotOf(), Buffer.from("notes")];
  /** Each file is a minute newer than the one before, unless they are all copied at once. */
  async function folderOf(files: Record<string, Buffer>, apart = 60) {
    for (const [i, [name, content]] of Object.entries(files).entries()) {
      await at.store.write(`etcd/${name}`, [content]);
      utimesSync(join(at.root, "store/etcd", name), 0, 1e9 + i * apart);
    }
  }

  test.each([
    ["files without an ending", { "snapshot-1": OLD, "snapshot-2": GOOD, README: TEXT }],
    ["gzip", { "1.db": OLD, "2.db.gz": gzipSync(GOOD) }],
    ["gzip under any name", { "Full-00001-170.gz": gzipSync(GOOD) }],
    [
      "zip, beside other files",
      { "a.zip": zipOf({ "backup/": Buffer.of(), "cluster.state": TEXT, "backup/a": GOOD }) },
    ],
  ])("%s", async (_, files) => {
    await folderOf(files);
    expect([(await fetched({ key: "etcd" })).equals(GOOD), readdirSync(at.work.folder).sort()]).toEqual([
      true,
      ["notes.json", "snapshot.db", "token.key"],
    ]);
  });

  test.each([
    ["several of one age", { a: OLD, b: GOOD }, /several snapshots of the same age, so name one: (a, b|b, a)$/],
    ["no snapshot", { README: TEXT }, /none of its newest files is a snapshot: README/],
    [
      "a zip of two",
      { "a.zip": zipOf({ one: OLD, two: GOOD }) },
      /several snapshots, so extract the one to restore: one, two/,
    ],
    ["a zip of none", { "a.zip": zipOf({ one: TEXT }) }, /a.zip: it contains no etcd snapshot/],
    ["a zip that is cut short", { "a.zip": zipOf({ one: GOOD }).subarray(0, 999) }, /cannot be unzipped/],
    ["a gzip that is cut short", { "a.gz": gzipSync(GOOD).subarray(0, 999) }, /cut short or changed/],
  ])("%s gets a message", async (_, files, cause) => {
    await folderOf(files, 0);
    await expect(fetched({ key: "etcd" })).rejects.toThrow(cause);
  });
});

describe("an encrypted backup", () => {
  const LARGE = snapshotOf(3 * 65_536);
  async function encrypted(ending = ".age") {
    const identities = [await generateIdentity(), await generateIdentity()];
    const recipients = await Promise.all(identities.map(identityToRecipient));
    await saveOn(1, { ending, recipients, snapshot: () => Readable.from([LARGE]) });
    return identities;
  }

  test.each([".age", ".gz.age"])("as %s opens with any one identity, however its file was saved", async (ending) => {
    const [first, second] = await encrypted(ending);
    expect(stored(keyOf(1) + ending).includes(LARGE.subarray(100, 132))).toBe(false);
    for (const identity of [first, `\ufeff# created: today\r\n${await generateIdentity()}\r\n  ${second}\r\n`])
      expect((await fetched({}, { identity })).equals(LARGE)).toBe(true);
  });

  test("names what is wrong with a key, and never quotes it", async () => {
    const [identity = ""] = await encrypted();
    const causes = [
      [undefined, /there is no Secret keys with the key identity$/],
      [await generateIdentity(), /encrypted to other keys than those in the Secret keys$/],
      [await identityToRecipient(identity), /has no line that starts with AGE-SECRET-KEY-$/],
      [
        identity.slice(0, -1),
        /^[^A-Z]*\S+: it is encrypted, and the key identity of the Secret keys has a typing error or is cut short$/,
      ],
    ] as const;
    for (const [given, cause] of causes)
      await expect(fetched({}, { identity: given, secretName: "keys" })).rejects.toThrow(cause);
    await expect(saveOn(2, { ending: ".age", recipients: [`age1${"q".repeat(58)}`] })).rejects.toThrow(
      "recipient 1 of",
    );
  });

  test("that is cut short or changed anywhere is refused for good, and leaves no plain data", async () => {
    const [identity] = await encrypted();
    const whole = stored(`${keyOf(1)}.age`);
    const places = fc.oneof(fc.integer({ min: 20, max: 400 }), fc.integer({ min: 20, max: whole.length - 1 }));
    await fc.assert(
      fc.asyncProperty(places, fc.boolean(), async (place, isCut) => {
        await at.store.write("copy", [
          isCut ? whole.subarray(0, place) : Buffer.from(whole).fill(whole[place]! ^ 1, place, place + 1),
        ]);
        const error = await fetched({ key: "copy" }, { identity }).catch((thrown) => thrown);
        expect([error.message, isPermanent(error), readdirSync(at.work.folder)]).toEqual([
          expect.stringMatching(/cut short or changed|other keys/),
          true,
          [],
        ]);
      }),
      { seed: 1, numRuns: 40 },
    );
  });

  test("whose download breaks off is not taken for a damaged one", async () => {
    const [identity] = await encrypted(".gz.age");
    const whole = stored(`${keyOf(1)}.gz.age`);
    at.store.read = async function* () {
      yield whole.subarray(0, 100_000);
      throw new Error("connection lost");
    } as any;
    const error = await fetched({ key: "copy.db" }, { identity }).catch((thrown) => thrown);
    expect([error.message, isPermanent(error)]).toEqual(["volume://v/copy.db: connection lost", false]);
  });
});
