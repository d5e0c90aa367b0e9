import { randomUUID } from "node:crypto";
import { createReadStream, type Stats } from "node:fs";
import { mkdir, open, opendir, readdir, rename, rm, stat } from "node:fs/promises";
import { dirname, join } from "node:path";
import { IO_BYTES, writeDurably } from "../disk.js";
import type { Chunks, Item, Store } from "./store.js";

/** The suffix of a file that is being written. It has a UUID, so two writers of one file do not collide. */
const PARTIAL = /(\.[-0-9a-f]{36})?\.partial$/;
/** Listings are paged as in S3, so that a large folder is never in memory all at once. */
const PAGE_FILES = 1000;

const errorCode = (error: unknown): unknown => (error as NodeJS.ErrnoException).code;

function statIfExists(path: string): Promise<Stats | undefined> {
  return stat(path).catch((error: unknown) => {
    if (errorCode(error) !== "ENOENT") throw error;
    return undefined;
  });
}

/** Backups on a volume. */
export class Folder implements Store {
  constructor(private readonly root: string) {}

  async write(key: string, source: Chunks | Iterable<Buffer>): Promise<void> {
    const path = join(this.root, key);
    const partial = `${path}.${randomUUID()}.partial`;
    await mkdir(dirname(path), { recursive: true });
    try {
      await writeDurably(partial, source, 0o660);
      await rename(partial, path);
    } finally {
      await rm(partial, { force: true });
    }
    const folder = await open(dirname(path));
    await folder.sync().finally(() => folder.close());
  }

  async read(key: string): Promise<Chunks | undefined> {
    const path = join(this.root, key);
    return (await statIfExists(path))?.isFile() ? createReadStream(path, { highWaterMark: IO_BYTES }) : undefined;
  }

  async *pages(folder: string): AsyncGenerator<Item[]> {
    const page: Item[] = [];
    for await (const item of this.below(folder)) if (page.push(item) === PAGE_FILES) yield page.splice(0);
    yield page;
  }

  private async *below(folder: string): AsyncGenerator<Item> {
    if (!(await statIfExists(join(this.root, folder)))?.isDirectory()) return;
    for await (const { name } of await opendir(join(this.root, folder))) {
      const key = join(folder, name);
      // Only root may read lost+found.
      const stats = name === "lost+found" ? undefined : await statIfExists(join(this.root, key));
      if (stats?.isDirectory()) yield* this.below(key);
      else if (stats) yield { key, size: stats.size, modified: stats.mtimeMs };
    }
  }

  delete(key: string): Promise<void> {
    return rm(join(this.root, key), { force: true });
  }

  async sweep(folder: string, isOurs: (key: string) => boolean): Promise<void> {
    if (!(await statIfExists(join(this.root, folder)))) return;
    for (const key of (await readdir(join(this.root, folder))).map((name) => join(folder, name))) {
      if (PARTIAL.test(key) && isOurs(key.replace(PARTIAL, ""))) await this.delete(key);
    }
  }
}
