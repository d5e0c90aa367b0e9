import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { expect, test } from "@jest/globals";
import { readSegment } from "../../src/agent/history/segment.js";
import { Folder } from "../../src/agent/stores/folder.js";
import { list } from "../../src/agent/stores/store.js";

test("a segment that unpacks without end is refused, and not read on", async () => {
  const mebibyte = gzipSync(Buffer.alloc(2 ** 20));
  let taken = 0;
  async function* endless() {
    for (; ; taken++) yield await Promise.resolve(mebibyte);
  }
  await expect(readSegment({ read: endless }, { key: "a" }, {})).rejects.toThrow(
    "the segment is larger than the limit of 128 MiB",
  );
  // Each is a KiB while it is packed, and a stream reads a few MiB ahead.
  expect(taken).toBeLessThan(4096);
});

test("a listing of too many files is refused at the first page past the limit", async () => {
  const page = Array.from({ length: 1000 }, (_, n) => ({ key: String(n) }));
  let taken = 0;
  function* pages() {
    while (++taken) yield page;
  }
  await expect(list({ pages }, "a")).rejects.toThrow('the folder "a" has more than the limit of 300000 files');
  expect(taken).toBe(301);
});

test("a volume is listed in pages too", async () => {
  const root = mkdtempSync(join(tmpdir(), "quorate-folder-"));
  mkdirSync(join(root, "a/changes"), { recursive: true });
  for (let n = 0; n < 1001; n++) writeFileSync(join(root, n % 2 ? "a" : "a/changes", String(n)), "");
  const sizes: number[] = [];
  for await (const page of new Folder(root).pages("a")) sizes.push(page.length);
  rmSync(root, { recursive: true });
  expect(sizes).toEqual([1000, 1]);
});
