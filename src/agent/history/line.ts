/** One revision as a line of JSON in a segment. A deletion can have millions of keys, so a line is handled in pieces. */
import { z } from "zod";
import { parseJSON } from "../../api/json.js";
import type { Change } from "../../etcd/watch.js";
import { PermanentError } from "../errors.js";

/** A longer line is decoded in pieces, which are small enough for V8's minor collections to free. */
const LONG_LINE_BYTES = 2 ** 20;
const PIECE_BYTES = 2 ** 15;
/** A multiple of three, so that the slices of a value join into its base64. */
const SLICE_BYTES = 3 * 2 ** 14;
/** Neither occurs inside a string, because keys and values are in base64, and all else is a number or a time. */
const CHANGES_START = '"changes":[';
const BETWEEN_CHANGES = "},{";
const CHANGES_END = "]}";

export interface Shipped {
  revision: number;
  /** When the shipper saw the revision. */
  time: number;
  /** The TTL of each lease that the revision attaches a key to, or null if that lease had already ended. */
  leases: Record<string, number | null>;
  /** In the order in which etcd made them. A key can occur twice. Those of a long line are decoded at each iteration. */
  changes: Iterable<Change>;
}

/** Neighbouring revisions often have the same time, and converting one takes as long as the rest of a small line. */
function cacheLast<From, To>(convert: (from: From) => To): (from: From) => To {
  let last: { from: From; to: To } | undefined;
  return (from) => (last = last && last.from === from ? last : { from, to: convert(from) }).to;
}

const IsoTime = z.iso.datetime();
export const formatLineTime = cacheLast((time: number) => new Date(time).toISOString());
const parseLineTime = cacheLast((text: string) => (IsoTime.safeParse(text).success ? Date.parse(text) : undefined));

/** A line is its start, its changes with commas between them, and `LINE_END`. */
export function lineStart({ revision, time, leases }: Omit<Shipped, "changes">): string {
  const ttls = Object.keys(leases).length > 0 ? `"leases":${JSON.stringify(leases)},` : "";
  return `{"revision":${revision},"time":"${formatLineTime(time)}",${ttls}${CHANGES_START}`;
}

export const LINE_END = `${CHANGES_END}\n`;

/** The text with which the change of a key begins. */
export const keyStart = (base64: string): string => `{"key":"${base64}`;

/** Passes a change to `write` in short strings, which V8 allocates far more cheaply than long ones. */
export function encodeChange({ key, value, lease }: Change, write: (text: string) => void): void {
  write(keyStart(key.toString("base64")) + (value ? '","value":"' : ""));
  for (let at = 0; value && at < value.length; at += SLICE_BYTES) write(value.toString("base64", at, at + SLICE_BYTES));
  write(lease ? `","lease":"${lease}"}` : '"}');
}

const EncodedChange = z.object({ key: z.string(), value: z.string().optional(), lease: z.string().optional() });
/** A change with its key and its value still in base64. */
export type EncodedChange = z.infer<typeof EncodedChange>;

const Start = z.object({
  revision: z.number(),
  time: z.string(),
  leases: z.record(z.string(), z.number().nullable()).optional(),
});
const Changes = z.compile(z.array(EncodedChange).min(1));
const Line = z.compile(Start.extend({ changes: z.array(EncodedChange).min(1) }));

function* parsePieces(list: Buffer): Generator<EncodedChange> {
  for (let start = 0; start < list.length;) {
    const end = list.indexOf(BETWEEN_CHANGES, start + PIECE_BYTES) + 1 || list.length;
    const changes = parseJSON(`[${list.toString("latin1", start, end)}]`, Changes);
    if (!changes) throw new PermanentError("it has a revision whose changes cannot be read");
    yield* changes;
    start = end + 1;
  }
}

function parseLongLine(line: Buffer): (z.infer<typeof Start> & { changes: Iterable<EncodedChange> }) | undefined {
  const listAt = line.indexOf(CHANGES_START) + CHANGES_START.length;
  const start = parseJSON(line.toString("latin1", 0, listAt) + CHANGES_END, Start);
  const list = line.subarray(listAt, -CHANGES_END.length);
  return start && { ...start, changes: { [Symbol.iterator]: () => parsePieces(list) } };
}

export interface ParsedLine extends Omit<Shipped, "changes"> {
  /** An array, unless the line is long. Each iteration then parses the line again. */
  changes: Iterable<EncodedChange>;
}

/** Parses the line from `start` to its newline at `end`. Returns undefined if it is not a revision. */
export function parseLine(content: Buffer, start: number, end: number): ParsedLine | undefined {
  const line =
    end - start > LONG_LINE_BYTES
      ? parseLongLine(content.subarray(start, end))
      : parseJSON(content.toString("latin1", start, end), Line);
  const time = line && parseLineTime(line.time);
  if (!line || time === undefined) return undefined;
  return { revision: line.revision, time, leases: line.leases ?? {}, changes: line.changes };
}

function decodeChange({ key, value, lease }: EncodedChange): Change {
  const bytes = Buffer.from(key, "base64");
  return value === undefined ? { key: bytes } : { key: bytes, value: Buffer.from(value, "base64"), lease };
}

function* decodeChanges(changes: Iterable<EncodedChange>): Generator<Change> {
  for (const change of changes) yield decodeChange(change);
}

export function decodeLine({ revision, time, leases, changes }: ParsedLine): Shipped {
  if (Array.isArray(changes)) return { revision, time, leases, changes: changes.map(decodeChange) };
  return { revision, time, leases, changes: { [Symbol.iterator]: () => decodeChanges(changes) } };
}
