import { existsSync } from "node:fs";
import { mkdir, rm, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";
import { withProgress } from "../progress.js";

export const CACHE =
  process.env.QUORATE_LAB_CACHE ?? join(process.env.XDG_CACHE_HOME ?? join(homedir(), ".cache"), "quorate");

const fillings = new Map<string, Promise<string>>();

/**
 * A folder of the cache, filled once, however many callers ask at the same time. It is filled again if the filling
 * was cut off. The name must change whenever the content would.
 */
export function cached(name: string, title: string, fill: (folder: string) => Promise<void>): Promise<string> {
  const filling = fillings.get(name) ?? fillOnce(name, title, fill).finally(() => fillings.delete(name));
  fillings.set(name, filling);
  return filling;
}

async function fillOnce(name: string, title: string, fill: (folder: string) => Promise<void>): Promise<string> {
  const folder = join(CACHE, name);
  const mark = join(folder, ".complete");
  if (existsSync(mark)) return folder;
  await rm(folder, { recursive: true, force: true });
  await mkdir(folder, { recursive: true });
  await withProgress(title, () => fill(folder));
  await writeFile(mark, "");
  return folder;
}
