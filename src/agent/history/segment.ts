/** A file of changes, in the format that docs/continuous-backup.md describes. */
import { createHash } from "node:crypto";
import { z } from "zod";
import { parseJSON } from "../../api/json.js";
import { readAtMost } from "../../api/limit.js";
import { PermanentError } from "../errors.js";
import { streamLargeFile } from "../flow.js";
import { unpack, type Keys } from "../packing.js";
import type { Store } from "../stores/store.js";
import { decodeLine, encodeChanges, LINE_END, lineStart, parseLine, type ParsedLine, type Shipped } from "./line.js";
import { Segment, sha256Hex } from "./segment-name.js";

export type { Shipped } from "./line.js";

const FORMAT = 1;
/** A segment normally ends after a few MiB, but a revision is never split. */
export const SEGMENT_MIB = 128;
/** Small lines are joined into chunks of this size, because each chunk costs a call to hash and to compress. */
const CHUNK_BYTES = 2 ** 18;
const NEWLINE = 10;

type Revisions = Pick<Segment, "first" | "last">;

const jsonLine = (value: object): Buffer => Buffer.from(`${JSON.stringify(value)}\n`);

export const encodeRevision = (shipped: Shipped): Buffer =>
  Buffer.from(lineStart(shipped) + encodeChanges([...shipped.changes]) + LINE_END, "latin1");

/** Yields a segment's content without copying it whole. `lines` may be cut anywhere. */
export function* segmentChunks(head: Revisions & { clusterID: string }, lines: Buffer[]): Generator<Buffer> {
  const hash = createHash("sha256");
  const pending = [jsonLine({ writer: "quorate", format: FORMAT, ...head })];
  let size = 0;
  const takePending = (): Buffer => {
    const chunk = Buffer.concat(pending.splice(0));
    hash.update(chunk);
    size = 0;
    return chunk;
  };
  for (const line of lines) {
    if (size >= CHUNK_BYTES) yield takePending();
    pending.push(line);
    size += line.length;
  }
  yield takePending();
  yield jsonLine({ sha256: hash.digest("hex") });
}

export const encodeSegment = (head: Revisions & { clusterID: string }, lines: Buffer[]): Buffer =>
  Buffer.concat([...segmentChunks(head, lines)]);

const Head = z.object({
  writer: z.literal("quorate"),
  format: z.int(),
  clusterID: z.string(),
  first: z.number(),
  last: z.number(),
});
const Tail = z.object({ sha256: z.string() });

/** Returns the lines of the revisions, once the checksum and the first line have been checked. */
function verifiedLines(content: Buffer, clusterID: string): Buffer {
  const body = content.subarray(0, content.lastIndexOf(NEWLINE, -2) + 1);
  const headEnd = body.indexOf(NEWLINE) + 1;
  const head = parseJSON(body.toString("utf8", 0, headEnd), Head);
  if (head && head.format !== FORMAT)
    throw new PermanentError(`it has format ${head.format}, which only a later release of quorate reads`);
  if (!head || parseJSON(content.toString("utf8", body.length), Tail)?.sha256 !== sha256Hex([body]))
    throw new PermanentError("it is damaged: its checksum does not match its content");
  if (head.clusterID !== clusterID)
    throw new PermanentError(`it belongs to cluster ${head.clusterID}, and not to ${clusterID}`);
  return body.subarray(headEnd);
}

/**
 * Verifies the checksum before it yields any revision. Lines that do not contain the text `containing` are counted, but
 * not parsed.
 */
export function* parseSegment(
  content: Buffer,
  { first, last }: Revisions,
  clusterID: string,
  containing?: string,
): Generator<ParsedLine> {
  const lines = verifiedLines(content, clusterID);
  const missing = (revision: number): Error =>
    new PermanentError(`it does not contain revision ${revision}, although its name says so`);
  let match = -1;
  for (let revision = first, start = 0, end; revision <= last; revision++, start = end + 1) {
    end = lines.indexOf(NEWLINE, start);
    if (end < 0) throw missing(revision);
    if (containing && match < start) match = lines.indexOf(containing, start, "latin1") + 1 || Infinity;
    // The first line shows whether the name belongs to the content.
    if (match > end && revision > first) continue;
    const line = parseLine(lines, start, end);
    if (line?.revision !== revision) throw missing(revision);
    yield line;
  }
}

export function* decodeSegment(content: Buffer, revisions: Revisions, clusterID: string): Generator<Shipped> {
  for (const line of parseSegment(content, revisions, clusterID)) yield decodeLine(line);
}

export async function readSegment(store: Store, { key }: Segment, keys: Keys): Promise<Buffer> {
  const file = await store.read(key);
  if (!file) throw new PermanentError("it is gone");
  return readAtMost(await unpack(streamLargeFile(file, "the store"), keys), SEGMENT_MIB, "the segment");
}
