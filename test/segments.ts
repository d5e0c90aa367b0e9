/** Writes a history as the shipper would. No etcd could take a long one in the time that a test has. */
import { buffer } from "node:stream/consumers";
import { encodeChange, LINE_END, lineStart, type Shipped } from "../src/agent/history/line.js";
import { SEGMENT_BYTES, segmentChunks } from "../src/agent/history/segment.js";
import { recipientsDigest, segmentKey } from "../src/agent/history/segment-name.js";
import { pack } from "../src/agent/packing.js";

export function encodeRevision(shipped: Shipped): Buffer {
  let changes = "";
  for (const change of shipped.changes) {
    if (changes) changes += ",";
    encodeChange(change, (text) => (changes += text));
  }
  return Buffer.from(lineStart(shipped) + changes + LINE_END, "latin1");
}

export const encodeSegment = (...parts: Parameters<typeof segmentChunks>): Buffer =>
  Buffer.concat([...segmentChunks(...parts)]);

export type Written = Pick<Shipped, "changes"> & Partial<Pick<Shipped, "leases">>;

interface Place {
  folder: string;
  clusterID: string;
  /** The revision before the first one that is written. */
  after: number;
  ending?: string;
  recipients?: string[];
  write: (key: string, content: Buffer) => Promise<unknown>;
}

/** Returns the last revision. */
export async function writeSegments(place: Place, revisions: Iterable<Written>): Promise<number> {
  const { folder, clusterID, after, ending = "", recipients, write } = place;
  const time = Date.now();
  const lines: Buffer[] = [];
  let last = after;
  let counts = { keys: 0, leases: 0, bytes: 0 };
  async function flush(): Promise<void> {
    const span = { first: last - lines.length + 1, last };
    const key = segmentKey(folder, { ...span, ...counts, time, recipients: recipientsDigest(recipients) }, ending);
    const { content } = await pack([encodeSegment({ clusterID, ...span }, lines.splice(0))], key, recipients);
    await write(key, await buffer(content));
    counts = { keys: 0, leases: 0, bytes: 0 };
  }
  for (const { changes, leases = {} } of revisions) {
    const line = encodeRevision({ revision: ++last, time, leases, changes });
    lines.push(line);
    counts.keys += [...changes].length;
    counts.leases += Object.keys(leases).length;
    counts.bytes += line.length;
    if (counts.bytes >= SEGMENT_BYTES) await flush();
  }
  if (lines.length > 0) await flush();
  return last;
}
