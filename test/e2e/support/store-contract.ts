/** What the agent relies on in every store. The arguments are `Holds` or `Refuses`, and a list of destinations. */
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { buffer } from "node:stream/consumers";
import { isPermanent } from "../../../src/agent/errors.js";
import { Folder } from "../../../src/agent/stores/folder.js";
import { openStore } from "../../../src/agent/stores/open.js";
import { list, type Store } from "../../../src/agent/stores/store.js";
import { Destination } from "../../../src/api/destination.js";

const LARGE = randomBytes(17 * 2 ** 20 + 1);
const ODD = "a/b c/ü+%2F&?.db.gz";

async function* brokenOff(size: number) {
  yield LARGE.subarray(0, size);
  throw new Error("connection lost");
}

async function holds(store: Store) {
  const names = async (folder: string) => (await list(store, folder)).map(({ key }) => key).sort();
  const files = {
    [ODD]: Buffer.from("second"),
    "a/empty": Buffer.of(),
    "a/large.db": LARGE,
    "a/one-part.db": LARGE.subarray(0, 8 * 2 ** 20),
  };
  await store.write(ODD, [Buffer.from("first")]);
  await store.write("ab/beside", [Buffer.from("x")]);
  for (const [key, content] of Object.entries(files)) {
    await store.write(key, content.length > 0 ? [content.subarray(0, 5), content.subarray(5)] : []);
    assert.ok((await buffer((await store.read(key))!)).equals(content), `${key} reads back as it was written`);
  }

  for (const size of [10, 9 * 2 ** 20])
    await assert.rejects(store.write("a/broken.db", brokenOff(size)), /connection lost/);
  assert.ok(!(await store.read("a/broken.db")), "a write that broke off leaves no file");
  assert.deepEqual([await names("a"), await names("nowhere")], [Object.keys(files), []]);
  const item = (await list(store, "")).find(({ key }) => key === "a/large.db");
  assert.deepEqual([item?.size, Math.abs(Date.now() - item!.modified) < 3_600_000], [LARGE.length, true]);

  for (const key of [ODD, ODD, "a/never"]) await store.delete(key);
  assert.deepEqual(await names("a"), Object.keys(files).slice(1));
}

const [mode, destinations = ""] = process.argv.slice(2);
for (const destination of Destination.array().parse(JSON.parse(destinations))) {
  console.error(`Trying ${JSON.stringify(destination)}`);
  const store = destination.volume ? new Folder(destination.volume.path) : await openStore(destination);
  await (mode === "Holds" ? holds(store) : assert.rejects(store.write("key", [Buffer.from("x")]), isPermanent));
}
process.exit(0);
