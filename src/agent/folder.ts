import { createReadStream, type Stats } from "node:fs";
import { mkdir, open, readdir, rename, rm, stat, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { Item, SnapshotStore } from "./snapshot-store.js";

const PARTIAL = ".partial";

const codeOf = (error: unknown): unknown => (error as NodeJS.ErrnoException).code;

function statOf(path: string): Promise<Stats | undefined> {
  return stat(path).catch((error: unknown) => {
    if (codeOf(error) !== "ENOENT") throw error;
    return undefined;
  });
}

/** Snapshots on a volume. */
export class Folder implements SnapshotStore {
  constructor(private readonly root: string) {}

  async write(key: string, source: AsyncIterable<Buffer> | Iterable<Buffer>): Promise<void> {
    const path = join(this.root, key);
    await mkdir(dirname(path), { recursive: true });
    try {
      const file = await open(path + PARTIAL, "w", 0o660);
      await writeFile(file, source)
        .then(() => file.sync())
        .finally(() => file.close());
      await rename(path + PARTIAL, path);
    } finally {
      await rm(path + PARTIAL, { force: true });
    }
    const folder = await open(dirname(path));
    await folder.sync().finally(() => folder.close());
  }

  async read(key: string): Promise<AsyncIterable<Buffer> | undefined> {
    const path = join(this.root, key);
    return (await statOf(path))?.isFile() ? createReadStream(path) : undefined;
  }

  async list(folder: string): Promise<Item[]> {
    const items: Item[] = [];
    const isThere = (await statOf(join(this.root, folder)))?.isDirectory();
    // Only root may look into lost+found.
    for (const name of isThere ? await readdir(join(this.root, folder)) : []) {
      const key = join(folder, name);
      const stats = name === "lost+found" ? undefined : await statOf(join(this.root, key));
      if (stats?.isDirectory()) items.push(...(await this.list(key)));
      else if (stats) items.push({ key, size: stats.size, modified: stats.mtimeMs });
    }
    return items;
  }

  delete(key: string): Promise<void> {
    return rm(join(this.root, key), { force: true });
  }

  async sweep(folder: string, isOurs: (key: string) => boolean): Promise<void> {
    for (const { key } of await this.list(folder)) {
      if (key.endsWith(PARTIAL) && isOurs(key.slice(0, -PARTIAL.length))) await this.delete(key);
    }
  }
}
