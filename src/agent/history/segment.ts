/** A file of changes, in the format that docs/continuous-backup.md describes. */
import { z } from "zod";
import { parseJSON } from "../../api/json.js";
import { readAtMost } from "../../api/limit.js";
import type { Change, Revision } from "../../etcd/watch.js";
import { PermanentError } from "../errors.js";
import { streamLargeFile } from "../flow.js";
import { unpack, type Keys } from "../packing.js";
import type { Store } from "../stores/store.js";
import { Segment, sha256Hex } from "./segment-name.js";

const FORMAT = 1;
/** A segment normally ends after a few MiB, but a revision is never split. */
export const SEGMENT_MIB = 128;

export interface Shipped extends Revision {
  /** When the shipper saw the revision. */
  time: number;
  /** The TTL of each lease that the revision attaches a key to, or null if that lease had already ended. */
  leases: Record<string, number | null>;
}

const jsonLine = (value: object): Buffer => Buffer.from(`${JSON.stringify(value)}\n`);

export function encodeRevision({ revision, time, leases, changes }: Shipped): Buffer {
  const encoded = changes.map(({ key, value, lease }) => ({
    key: key.toString("base64"),
    value: value?.toString("base64"),
    lease,
  }));
  const hasLeases = Object.keys(leases).length > 0;
  return jsonLine({
    revision,
    time: new Date(time).toISOString(),
    leases: hasLeases ? leases : undefined,
    changes: encoded,
  });
}

export function encodeSegment(head: { clusterID: string; first: number; last: number }, revisions: Buffer[]): Buffer {
  const lines = [jsonLine({ writer: "quorate", format: FORMAT, ...head }), ...revisions];
  return Buffer.concat([...lines, jsonLine({ sha256: sha256Hex(lines) })]);
}

const bytes = z.string().transform((text) => Buffer.from(text, "base64"));
const Head = z.object({
  writer: z.literal("quorate"),
  format: z.int(),
  clusterID: z.string(),
  first: z.number(),
  last: z.number(),
});
const Line = z.object({
  revision: z.number(),
  time: z.iso.datetime().transform(Date.parse),
  leases: z.record(z.string(), z.number().nullable()).default({}),
  changes: z
    .array(z.object({ key: bytes, value: bytes.optional(), lease: z.string().optional() }) satisfies z.ZodType<Change>)
    .min(1),
});
const Tail = z.object({ sha256: z.string() });

function* splitLines(content: Buffer): Generator<string, undefined> {
  for (let start = 0; start < content.length;) {
    const end = content.indexOf("\n", start);
    yield content.toString("utf8", start, end);
    start = end + 1;
  }
}

/** Verifies the checksum before it yields any revision. */
export function* decodeSegment(
  content: Buffer,
  { first, last }: Omit<Segment, "key" | "time">,
  clusterID: string,
): Generator<Shipped> {
  const body = content.subarray(0, content.lastIndexOf("\n", -2) + 1);
  const lines = splitLines(body);
  const head = parseJSON(lines.next().value, Head);
  if (head && head.format !== FORMAT)
    throw new PermanentError(`it has format ${head.format}, which only a later release of quorate reads`);
  if (!head || parseJSON(content.toString("utf8", body.length), Tail)?.sha256 !== sha256Hex([body]))
    throw new PermanentError("it is damaged: its checksum does not match its content");
  if (head.clusterID !== clusterID)
    throw new PermanentError(`it belongs to cluster ${head.clusterID}, and not to ${clusterID}`);
  for (let revision = first; revision <= last; revision++) {
    const shipped = parseJSON(lines.next().value, Line);
    if (shipped?.revision !== revision)
      throw new PermanentError(`it does not contain revision ${revision}, although its name says so`);
    yield shipped;
  }
}

export async function readSegment(store: Store, { key }: Segment, keys: Keys): Promise<Buffer> {
  const file = await store.read(key);
  if (!file) throw new PermanentError("it is gone");
  return readAtMost(await unpack(streamLargeFile(file, "the store"), keys), SEGMENT_MIB, "the segment");
}
