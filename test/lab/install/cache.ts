import { existsSync } from "node:fs";
import { mkdir, rm, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";
import { withProgress } from "../progress.js";

export const CACHE =
  process.env.QUORATE_LAB_CACHE ?? join(process.env.XDG_CACHE_HOME ?? join(homedir(), ".cache"), "quorate");

/**
 * A folder of the cache, filled once. It is filled again if the filling was cut off.
 * The name must change whenever the content would.
 */
export async function cached(name: string, title: string, fill: (folder: string) => Promise<void>): Promise<string> {
  const folder = join(CACHE, name);
  const mark = join(folder, ".complete");
  if (existsSync(mark)) return folder;
  await rm(folder, { recursive: true, force: true });
  await mkdir(folder, { recursive: true });
  await withProgress(title, () => fill(folder));
  await writeFile(mark, "");
  return folder;
}
