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
  /** A digest of the recipients that the segment is encrypted to. */
  recipients: z.string().optional(),
});

export type Segment = z.infer<typeof Segment>;

const STAMP = "(\\d{8}T\\d{6}\\.\\d{3}Z)";

const NAME = new RegExp(
  `/changes/(\\d{16})-(\\d{16})-${STAMP}(?:-since-${STAMP})?(?:-to-([0-9a-f]{8}))?\\.jsonl(\\.gz)?(\\.age)?$`,
);

const formatStamp = (time: number): string => new Date(time).toISOString().replaceAll(/[-:]/g, "");

const parseStamp = (stamp: string): number => Date.parse(stamp.replace(/^(....)(..)(.....)(..)/, "$1-$2-$3:$4:"));

export const recipientsDigest = (recipients: string[] = []): string | undefined =>
  recipients.length > 0 ? sha256Hex([Buffer.from(recipients.toSorted().join("\n"))]).slice(0, 8) : undefined;

export function parseSegmentKey(key: string): Segment | undefined {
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

/** Sorted by first revision. The segments of two shippers can overlap. */
export const segmentsAmong = (items: { key: string }[]): Segment[] =>
  items.flatMap(({ key }) => parseSegmentKey(key) ?? []).sort((a, b) => a.first - b.first);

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

export const sha256Hex = (parts: Buffer[]): string =>
  parts.reduce((hash, part) => hash.update(part), createHash("sha256")).digest("hex");
