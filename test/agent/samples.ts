/** Content for files that is the same in every run. */
import { createHash } from "node:crypto";

/** Bytes that do not compress. */
export const noise = (size: number, seed = 0): Buffer =>
  createHash("shake128", { outputLength: Math.floor(size) })
    .update(String(seed))
    .digest();

/** Lines of JSON that compress to about a fifth. */
export function text(size: number, seed = 0): Buffer {
  const ids = noise(size / 10 + 8, seed).toString("hex");
  const line = (id: string) => `{"kind":"Pod","name":"web-${id}","phase":"Running"}\n`;
  return Buffer.from(ids.replaceAll(/.{8}/g, line)).subarray(0, size);
}

/** The pieces between these offsets. */
export function cutAt(content: Buffer, offsets: number[]): Buffer[] {
  const ends = [0, ...offsets.toSorted((a, b) => a - b), Infinity];
  return ends.slice(1).map((end, i) => content.subarray(ends[i], end));
}
