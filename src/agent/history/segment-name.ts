/** The names of segments. A name describes the segment's content, so listing a store needs no identity. */
import { createHash } from "node:crypto";
import { z } from "zod";

/** The facts in a segment's name. */
export const Segment = z.object({
  key: z.string(),
  first: z.number(),
  last: z.number(),
  /** When the shipper saw `last`. */
  time: z.number(),
  /** Set if the shipper saw these changes late. Each was written at some time after this one. */
  since: z.number().optional(),
  /** How many changes the segment has, and how many different leases they use. Older names do not say. */
  keys: z.number().optional(),
  leases: z.number().optional(),
  /** The size of the revisions' lines before compression. If the name does not say, it is estimated from the file's. */
  bytes: z.number().optional(),
  /** A digest of the recipients that the segment is encrypted to. */
  recipients: z.string().optional(),
});

export type Segment = z.infer<typeof Segment>;

const STAMP = "(\\d{8}T\\d{6}\\.\\d{3}Z)";
const AMOUNTS = "(?:-keys-(\\d+)-leases-(\\d+)-bytes-(\\d+))?";

const NAME = new RegExp(
  `/changes/(\\d{16})-(\\d{16})-${STAMP}(?:-since-${STAMP})?(?:-to-([0-9a-f]{8}))?${AMOUNTS}\\.jsonl(\\.gz)?(\\.age)?$`,
);

/** How much gzip shrinks a typical segment. */
const GZIP_RATIO = 4;

const formatStamp = (time: number): string => new Date(time).toISOString().replaceAll(/[-:]/g, "");

const parseStamp = (stamp: string): number => Date.parse(stamp.replace(/^(....)(..)(.....)(..)/, "$1-$2-$3:$4:"));

export const recipientsDigest = (recipients: string[] = []): string | undefined =>
  recipients.length > 0 ? sha256Hex([Buffer.from(recipients.toSorted().join("\n"))]).slice(0, 8) : undefined;

export function parseSegmentKey(key: string): Segment | undefined {
  const [, first, last, stamp = "", since, recipients, keys, leases, bytes] = NAME.exec(`/${key}`) ?? [];
  const time = parseStamp(stamp);
  if (!time) return undefined;
  return {
    key,
    first: Number(first),
    last: Number(last),
    time,
    since: since ? parseStamp(since) : undefined,
    recipients,
    keys: keys ? Number(keys) : undefined,
    leases: leases ? Number(leases) : undefined,
    bytes: bytes ? Number(bytes) : undefined,
  };
}

/** Returns undefined if the file is not a segment. */
export function segmentInFile({ key, size = 0 }: { key: string; size?: number }): Segment | undefined {
  const segment = parseSegmentKey(key);
  if (segment) segment.bytes ??= size * (/\.gz(\.age)?$/.test(key) ? GZIP_RATIO : 1);
  return segment;
}

/** Sorted by first revision. The segments of two shippers can overlap. */
export const segmentsAmong = (items: { key: string; size?: number }[]): Segment[] =>
  items.flatMap((item) => segmentInFile(item) ?? []).sort((a, b) => a.first - b.first);

export function segmentKey(folder: string, segment: Omit<Segment, "key">, ending: string): string {
  const { first, last, time, since, recipients, keys, leases = 0, bytes = 0 } = segment;
  const parts = [
    ...[first, last].map((revision) => String(revision).padStart(16, "0")),
    formatStamp(time),
    ...(since === undefined ? [] : ["since", formatStamp(since)]),
    ...(recipients ? ["to", recipients] : []),
    ...(keys === undefined ? [] : ["keys", keys, "leases", leases, "bytes", bytes]),
  ];
  return `${folder}/changes/${parts.join("-")}.jsonl${ending}`;
}

export const sha256Hex = (parts: Buffer[]): string =>
  parts.reduce((hash, part) => hash.update(part), createHash("sha256")).digest("hex");
