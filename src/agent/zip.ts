/** Some Kubernetes distributions store each snapshot in a zip file, together with other files. */
import { promisify } from "node:util";
import yauzl, { type Entry, type Options, type ZipFile } from "yauzl";
import { isDatabase } from "./checksum.js";
import { describeError, PermanentError } from "./errors.js";
import { peek, unlessSilent } from "./flow.js";
import type { Chunks } from "./stores/store.js";

const MAX_ENTRIES = 1000;

export const isZip = (head: Buffer): boolean => head.toString("latin1", 0, 4) === "PK\x03\x04";

const open = promisify<string, Options, ZipFile>(yauzl.open);
const openEntry = (zip: ZipFile, entry: Entry): Promise<Chunks> =>
  promisify(
    zip.openReadStream.bind(zip) as (entry: Entry, done: (error: Error | null, content: Chunks) => void) => void,
  )(entry);

async function findSnapshots(zip: ZipFile): Promise<Entry[]> {
  if (zip.entryCount > MAX_ENTRIES) throw new PermanentError(`it has more than the limit of ${MAX_ENTRIES} files`);
  const entries: Entry[] = [];
  await new Promise((resolve, reject) =>
    zip
      .on("entry", (entry: Entry) => entries.push(entry))
      .on("end", resolve)
      .on("error", reject),
  );
  const snapshots: Entry[] = [];
  for (const entry of entries) {
    const [head, whole] = await peek(await openEntry(zip, entry));
    if (isDatabase(head)) snapshots.push(entry);
    await whole.next().then(() => whole.return(undefined));
  }
  return snapshots;
}

/**
 * Yields the only snapshot in the zip file at `path`. A zip file is read from its end, so it cannot be streamed from
 * the store.
 */
export async function* unzip(path: string): AsyncGenerator<Buffer> {
  let zip: ZipFile | undefined;
  try {
    zip = await open(path, { autoClose: false });
    const [snapshot, ...others] = await findSnapshots(zip);
    if (!snapshot) throw new PermanentError("it contains no etcd snapshot");
    const names = [snapshot, ...others].map(({ fileName }) => fileName).join(", ");
    if (others.length > 0)
      throw new PermanentError(`it contains several snapshots, so extract the one to restore: ${names}`);
    yield* unlessSilent(await openEntry(zip, snapshot), "the zip file");
  } catch (error) {
    throw error instanceof PermanentError
      ? error
      : new PermanentError(`it cannot be unzipped: ${describeError(error)}`);
  } finally {
    zip?.close();
  }
}
