/** A file of changes, in the format that docs/continuous-backup.md describes. */
import { createHash } from "node:crypto";
import { z } from "zod";
import { parseJSON } from "../../api/json.js";
import { readAtMost } from "../../api/limit.js";
import type { Change, Revision } from "../../etcd/watch.js";
import { LastingError } from "../errors.js";
import { steady } from "../flow.js";
import { unpack, type Keys } from "../packing.js";
import type { Item, Store } from "../stores/store.js";

const FORMAT = 1;
/** A segment ends at a few mebibytes, but never within a revision. */
export const SEGMENT_MIB = 128;

/** What a segment's name says, so that no identity is needed to know what the store holds. */
export const Segment = z.object({
  key: z.string(),
  first: z.number(),
  last: z.number(),
  /** When the shipper saw `last`. */
  time: z.number(),
  /** Set if the shipper saw these changes late. Each was made at some time after this one. */
  since: z.number().optional(),
  /** A digest of the recipients that it is encrypted to. */
  recipients: z.string().optional(),
});
export type Segment = z.infer<typeof Segment>;

export interface Shipped extends Revision {
  /** When the shipper saw it. */
  time: number;
  /** The TTL of each lease that it puts a key under, if that lease still existed. */
  leases: Record<string, number | null>;
}

const STAMP = "(\\d{8}T\\d{6}\\.\\d{3}Z)";
const NAME = new RegExp(
  `/changes/(\\d{16})-(\\d{16})-${STAMP}(?:-since-${STAMP})?(?:-to-([0-9a-f]{8}))?\\.jsonl(\\.gz)?(\\.age)?$`,
);

const formatStamp = (time: number): string => new Date(time).toISOString().replaceAll(/[-:]/g, "");
const parseStamp = (stamp: string): number => Date.parse(stamp.replace(/^(....)(..)(.....)(..)/, "$1-$2-$3:$4:"));

export const recipientsDigest = (recipients: string[] = []): string | undefined =>
  recipients.length > 0 ? sha256Of([Buffer.from(recipients.toSorted().join("\n"))]).slice(0, 8) : undefined;

export function segmentOf(key: string): Segment | undefined {
  const [, first, last, stamp = "", since, recipients] = NAME.exec(`/${key}`) ?? [];
  const time = parseStamp(stamp);
  if (!time) return undefined;
  return {
    key,
    first: Number(first),
    last: Number(last),
    time,
    since: since ? parseStamp(since) : undefined,
    recipients,
  };
}

/** In the order of their first revisions. Those of two shippers can overlap. */
export const segmentsAmong = (items: Item[]): Segment[] =>
  items.flatMap(({ key }) => segmentOf(key) ?? []).sort((a, b) => a.first - b.first);

export function segmentKey(folder: string, segment: Omit<Segment, "key">, ending: string): string {
  const { first, last, time, since, recipients } = segment;
  const parts = [
    ...[first, last].map((revision) => String(revision).padStart(16, "0")),
    formatStamp(time),
    ...(since === undefined ? [] : ["since", formatStamp(since)]),
    ...(recipients ? ["to", recipients] : []),
  ];
  return `${folder}/changes/${parts.join("-")}.jsonl${ending}`;
}

const lineOf = (value: object): Buffer => Buffer.from(`${JSON.stringify(value)}\n`);
const sha256Of = (parts: Buffer[]): string =>
  parts.reduce((hash, part) => hash.update(part), createHash("sha256")).digest("hex");

export function encodeRevision({ revision, time, leases, changes }: Shipped): Buffer {
  const encoded = changes.map(({ key, value, lease }) => ({
    key: key.toString("base64"),
    value: value?.toString("base64"),
    lease,
  }));
  const hasLeases = Object.keys(leases).length > 0;
  return lineOf({
    revision,
    time: new Date(time).toISOString(),
    leases: hasLeases ? leases : undefined,
    changes: encoded,
  });
}

export function encodeSegment(head: { clusterID: string; first: number; last: number }, revisions: Buffer[]): Buffer {
  const lines = [lineOf({ writer: "quorate", format: FORMAT, ...head }), ...revisions];
  return Buffer.concat([...lines, lineOf({ sha256: sha256Of(lines) })]);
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

function* linesOf(content: Buffer): Generator<string, undefined> {
  for (let start = 0; start < content.length;) {
    const end = content.indexOf("\n", start);
    yield content.toString("utf8", start, end);
    start = end + 1;
  }
}

/** It gives no revision before the checksum is known to be right. */
export function* decodeSegment(
  content: Buffer,
  { first, last }: Omit<Segment, "key" | "time">,
  clusterID: string,
): Generator<Shipped> {
  const body = content.subarray(0, content.lastIndexOf("\n", -2) + 1);
  const lines = linesOf(body);
  const head = parseJSON(lines.next().value, Head);
  if (head && head.format !== FORMAT)
    throw new LastingError(`it has format ${head.format}, which only a later release of quorate reads`);
  if (!head || parseJSON(content.toString("utf8", body.length), Tail)?.sha256 !== sha256Of([body]))
    throw new LastingError("it is damaged: its checksum does not match its content");
  if (head.clusterID !== clusterID)
    throw new LastingError(`it belongs to cluster ${head.clusterID}, and not to ${clusterID}`);
  for (let revision = first; revision <= last; revision++) {
    const shipped = parseJSON(lines.next().value, Line);
    if (shipped?.revision !== revision)
      throw new LastingError(`it does not hold revision ${revision}, as its name says`);
    yield shipped;
  }
}

export async function readSegment(store: Store, { key }: Segment, keys: Keys): Promise<Buffer> {
  const file = await store.read(key);
  if (!file) throw new LastingError("it is gone");
  return readAtMost(await unpack(steady(file, "the store"), keys), SEGMENT_MIB, "the segment");
}
