/** Writes a Secret's files into a folder that may contain other keys under the same names. */
import { createHash } from "node:crypto";
import { lstat, mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { parseJSON } from "../api/json.js";

/** Records which files came from which Secret, so that they can be renewed after a rotation. */
const RECEIPT = ".quorate-credentials.json";
const Receipt = z.object({ origin: z.string(), sha256: z.record(z.string(), z.string()) });

const sha256 = (content: string | Buffer): string => createHash("sha256").update(content).digest("hex");

/**
 * Writes nothing if a file with different content exists, unless this command wrote that file earlier from `origin`.
 */
export async function writeCredentials(folder: string, origin: string, files: Record<string, string>): Promise<void> {
  const last = parseJSON(await readFile(join(folder, RECEIPT), "utf8").catch(() => undefined), Receipt);
  const written = last?.origin === origin ? last.sha256 : {};
  const sums = Object.fromEntries(Object.entries(files).map(([name, content]) => [name, sha256(content)]));
  for (const [name, sum] of Object.entries(sums)) {
    const path = join(folder, name);
    const existing = await lstat(path).catch(() => undefined);
    const found = existing?.isFile() ? sha256(await readFile(path)) : "not a file";
    if (existing && found !== sum && found !== written[name])
      throw new Error(
        `Nothing was written, because ${path} already exists, and is not known to come from ${origin}. Name another folder with --dir, or remove the file.`,
      );
  }
  await mkdir(folder, { recursive: true, mode: 0o700 });
  for (const [name, content] of Object.entries({ ...files, [RECEIPT]: JSON.stringify({ origin, sha256: sums }) })) {
    await rm(join(folder, name), { force: true });
    await writeFile(join(folder, name), content, { mode: 0o600, flag: "wx" });
  }
}
