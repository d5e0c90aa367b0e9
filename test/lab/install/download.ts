import { createHash } from "node:crypto";
import { rm, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { run } from "../shell.js";

export const GO_ARCH = process.arch === "x64" ? "amd64" : process.arch;

async function get(url: string): Promise<Buffer> {
  const response = await fetch(url).catch((cause: unknown) => {
    throw new Error(`Cannot download ${url}`, { cause });
  });
  if (!response.ok) throw new Error(`Cannot download ${url}: HTTP ${response.status}`);
  return Buffer.from(await response.arrayBuffer());
}

/** A checksum file holds one bare digest, or a line of digest and name for each file. */
function digestFor(name: string, checksums: string): string | undefined {
  const rows = checksums.trim().split("\n");
  const fields = rows.map((row) => row.trim().split(/\s+\*?/));
  return fields.find(([, file]) => file === undefined || basename(file) === name)?.[0];
}

/** Saves a release file into `folder`, only if it matches its maker's SHA-256. */
export async function download(url: string, checksumURL: string, folder: string): Promise<string> {
  const name = basename(url);
  const [content, checksums] = await Promise.all([get(url), get(checksumURL)]);
  const [actual, expected] = [createHash("sha256").update(content).digest("hex"), digestFor(name, String(checksums))];
  if (actual !== expected) throw new Error(`${url} has SHA-256 ${actual}, but ${expected ?? "none"} is published`);
  const path = join(folder, name);
  await writeFile(path, content, { mode: 0o755 });
  return path;
}

export async function unpack(archive: string, folder: string, strip = 0): Promise<void> {
  await run(["tar", "-xf", archive, "-C", folder, `--strip-components=${strip}`]);
  await rm(archive);
}

export async function condaInstall(prefix: string, packages: string[]): Promise<void> {
  await run(["micromamba", "create", "-qy", "-p", prefix, "--override-channels", "-c", "conda-forge", ...packages]);
}
