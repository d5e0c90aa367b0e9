import { createHash } from "node:crypto";
import { writeFile } from "node:fs/promises";

async function get(url: string): Promise<Buffer> {
  const response = await fetch(url).catch((cause: unknown) => {
    throw new Error(`Cannot download ${url}`, { cause });
  });
  if (!response.ok) throw new Error(`Cannot download ${url}: HTTP ${response.status}`);
  return Buffer.from(await response.arrayBuffer());
}

/** Saves a released program at `path`, only if it matches its maker's SHA-256. */
export async function download(url: string, checksumURL: string, path: string): Promise<void> {
  const [content, checksum] = await Promise.all([get(url), get(checksumURL)]);
  const [actual, [expected]] = [createHash("sha256").update(content).digest("hex"), String(checksum).split(/\s/)];
  if (actual !== expected) throw new Error(`${url} has SHA-256 ${actual}, but ${expected} is published`);
  await writeFile(path, content, { mode: 0o755 });
}
