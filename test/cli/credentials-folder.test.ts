import { mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterEach, beforeEach, expect, test } from "@jest/globals";
import { writeCredentials } from "../../src/cli/credentials-folder.js";

let folder: string;
beforeEach(() => void (folder = mkdtempSync(join(tmpdir(), "quorate-credentials-"))));
afterEach(() => rmSync(folder, { recursive: true }));

const write = (origin: string, key: string) => writeCredentials(folder, origin, { "ca.crt": "ca", "tls.key": key });
const path = () => join(folder, "tls.key");

test("somebody else's file is kept, and nothing is written beside it", async () => {
  writeFileSync(path(), "mine");
  await expect(write("prod", "new")).rejects.toThrow("tls.key already exists");
  expect([readdirSync(folder), readFileSync(path(), "utf8")]).toEqual([["tls.key"], "mine"]);
});

test("a link is kept, even if it leads nowhere", async () => {
  symlinkSync("missing", path());
  await expect(write("prod", "new")).rejects.toThrow("already exists");
});

test("files from the same Secret are renewed, unless they were changed since", async () => {
  writeFileSync(path(), "first");
  await write("prod", "first");
  await write("prod", "rotated");
  expect(readFileSync(path(), "utf8")).toBe("rotated");
  await expect(write("staging", "another")).rejects.toThrow("is not known to come from staging");
  writeFileSync(path(), "mine");
  await expect(write("prod", "rotated")).rejects.toThrow("already exists");
});
