/** The lab's way to micromamba on a machine that has none, against a local stand-in for its releases. */
import { createHash } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, beforeEach, expect, test } from "@jest/globals";
import { micromambaFile } from "../../tools/lab/install/conda.js";
import { ROOT } from "../../tools/lab/root.js";
import { run } from "../../tools/lab/shell.js";
import { MICROMAMBA } from "../../tools/lab/versions.js";

const PROGRAM = "#!/bin/sh\necho the program\n";
const PATH_OF_RELEASE = `/${MICROMAMBA}/${micromambaFile()}`;

let root = "";
const files = new Map<string, string>();
const server = createServer(({ url = "" }, response) =>
  response.writeHead(files.has(url) ? 200 : 404).end(files.get(url)),
);
const sha256 = (content: string) => createHash("sha256").update(content).digest("hex");
const folder = () => mkdtempSync(join(root, "folder-"));
const publish = (checksum: string) => files.set(PATH_OF_RELEASE, PROGRAM).set(`${PATH_OF_RELEASE}.sha256`, checksum);

/** In a process of its own, since the cache and the PATH come from the environment. */
async function install(cache: string, path = folder()) {
  const releases = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const code = `import { installMicromamba } from "./tools/lab/install/conda.ts";
    console.log(await installMicromamba("${releases}"));`;
  const command = [process.execPath, "--import=tsx", "--input-type=module", "--eval", code];
  return (await run(command, { cwd: ROOT, env: { QUORATE_LAB_CACHE: cache, PATH: path } })).trim();
}

beforeAll(async () => {
  root = mkdtempSync(join(tmpdir(), "quorate-downloads-"));
  await once(server.listen(0, "127.0.0.1"), "listening");
});
beforeEach(() => files.clear());
afterAll(() => {
  server.close();
  rmSync(root, { recursive: true });
});

test("micromamba comes from its release once, ready to run", async () => {
  const cache = folder();
  publish(`${sha256(PROGRAM)}\n`);
  const program = await install(cache);
  expect(await run([program])).toBe("the program\n");
  files.clear();
  expect(await install(cache)).toBe(program);
});

test("a micromamba on the PATH comes first", async () => {
  const path = folder();
  writeFileSync(join(path, "micromamba"), PROGRAM, { mode: 0o755 });
  expect(await install(folder(), path)).toBe(join(path, "micromamba"));
});

test("a missing file is named, and one with another checksum is not kept", async () => {
  const cache = folder();
  await expect(install(cache)).rejects.toThrow(/micromamba-\S+: HTTP 404/);
  publish(sha256("something else"));
  await expect(install(cache)).rejects.toThrow(/has SHA-256 \w+, but \w+ is published/);
  expect(readdirSync(join(cache, `micromamba-${MICROMAMBA}`))).toEqual([]);
});

test.each([
  ["linux", "x64", "micromamba-linux-64"],
  ["linux", "arm64", "micromamba-linux-aarch64"],
  ["darwin", "x64", "micromamba-osx-64"],
  ["darwin", "arm64", "micromamba-osx-arm64"],
])("%s on %s gets %s", (platform, arch, file) => expect(micromambaFile(platform, arch)).toBe(file));
