/** A file of changes, in the format that docs/continuous-backup.md describes. */
import { createHash } from "node:crypto";
import { z } from "zod";
import { parseJSON } from "../../api/json.js";
import { LimitError, overLimit } from "../../api/limit.js";
import { PermanentError } from "../errors.js";
import { awaitLater } from "../flow.js";
import { unpack, type Keys } from "../packing.js";
import type { Store } from "../stores/store.js";
import { decodeLine, parseLine, type ParsedLine, type Shipped } from "./line.js";
import { Segment, sha256Hex } from "./segment-name.js";

const FORMAT = 1;
/** A segment ends with the revision that brings it to this size, because a revision is never split. */
export const SEGMENT_BYTES = 4 * 2 ** 20;
/** A reader keeps a whole segment in memory, to verify its checksum first. */
export const SEGMENT_MIB = 128;
export const MAX_LINE_MIB = 120;
/** Small lines are joined into chunks of this size, because each chunk costs a call to hash and to compress. */
const CHUNK_BYTES = 2 ** 16;
const NEWLINE = 10;
/** Room for the first and the last line. */
const FRAME_BYTES = 256;
/** A quiet cluster has thousands of small segments, and each read waits for the store. */
const READ_AHEAD = { segments: 16, bytes: 16 * 2 ** 20 };

type Revisions = Pick<Segment, "first" | "last">;

const jsonLine = (value: object): Buffer => Buffer.from(`${JSON.stringify(value)}\n`);

/** Yields a segment's content without copying it whole. `lines` may be cut anywhere. */
export function* segmentChunks(head: Revisions & { clusterID: string }, lines: Buffer[]): Generator<Buffer> {
  const hash = createHash("sha256");
  const pending = [jsonLine({ writer: "quorate", format: FORMAT, ...head })];
  let size = 0;
  const takePending = (): Buffer => {
    const chunk = pending.length === 1 && pending[0] ? pending[0] : Buffer.concat(pending);
    pending.length = 0;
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

/**
 * Reads into a buffer of the size that the name gives, so that a large segment is not in memory twice. A listing of
 * the history shares its Pod's memory with the shipper.
 */
export async function readSegment(store: Store, { key, bytes = 0 }: Segment, keys: Keys): Promise<Buffer> {
  const file = await store.read(key);
  if (!file) throw new PermanentError("it is gone");
  const limit = SEGMENT_MIB * 2 ** 20;
  let content = Buffer.allocUnsafe(Math.min(bytes + FRAME_BYTES, limit));
  let size = 0;
  for await (const chunk of await unpack(file, keys)) {
    const needed = size + chunk.length;
    if (needed > limit) throw new LimitError(overLimit("the segment", SEGMENT_MIB));
    if (needed > content.length) content = Buffer.concat([content], Math.min(2 * needed, limit));
    size += chunk.copy(content, size);
  }
  return content.subarray(0, size);
}

/** Yields the segments in order, each with its content. The following ones are read meanwhile, unless they are large. */
export function* readAhead(store: Store, segments: Segment[], keys: Keys): Generator<[Segment, Promise<Buffer>]> {
  const reading: [Segment, Promise<Buffer>][] = [];
  const hasRoomFor = ({ bytes = 0 }: Segment): boolean =>
    reading.length < READ_AHEAD.segments &&
    reading.reduce((sum, [other]) => sum + (other.bytes ?? 0), bytes) <= READ_AHEAD.bytes;
  for (const segment of segments) {
    while (reading.length > 0 && !hasRoomFor(segment)) yield* reading.splice(0, 1);
    reading.push([segment, awaitLater(readSegment(store, segment, keys))]);
  }
  yield* reading;
}
