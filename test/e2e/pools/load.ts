import { readdirSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../../../tools/lab/root.js";

/**
 * jest runs only the tests of one file side by side, so each file's slowest would leave the machine idle.
 * This puts those of whole folders into the calling file, the files with the longest scenarios first.
 */
export async function load(folders: string[], longest: string[]) {
  const files = folders.flatMap((folder) =>
    readdirSync(join(ROOT, "test/e2e", folder)).map((name) => join(folder, name)),
  );
  const rank = (file: string) =>
    (longest.findIndex((name) => file.includes(name)) + longest.length + 1) % (longest.length + 1);
  for (const file of files.filter((name) => name.endsWith(".test.ts")).sort((a, b) => rank(a) - rank(b)))
    await import(`../${file}`);
}
