/** Reads the API server's replies, and aborts a reply that exceeds its size limit. */
import { LimitError, overLimit, readAtMost } from "../api/limit.js";
import { KubeError } from "./errors.js";

export const MIB = 2 ** 20;
const TOO_LARGE = "ReplyTooLarge";
const NEWLINE = 0x0a;

export const tooLarge = (what: string, mebibytes: number): KubeError =>
  new KubeError(0, TOO_LARGE, overLimit(what, mebibytes));

export const isTooLarge = (error: unknown): boolean => error instanceof KubeError && error.reason === TOO_LARGE;

export const readBody = (body: AsyncIterable<Buffer>, mebibytes: number, what: string): Promise<string> =>
  readAtMost(body, mebibytes, what).then(String, (error: unknown) => {
    throw error instanceof LimitError ? tooLarge(what, mebibytes) : error;
  });

/** The limit applies to each line. Node's readline has no limit, and would buffer a line that never ends. */
export async function* readLines(body: AsyncIterable<Buffer>, mebibytes: number, what: string): AsyncGenerator<string> {
  let parts: Buffer[] = [];
  let size = 0;
  for await (const chunk of body) {
    for (let start = 0; start < chunk.length;) {
      const end = chunk.indexOf(NEWLINE, start) + 1 || chunk.length;
      parts.push(chunk.subarray(start, end));
      size += end - start;
      start = end;
      if (size > mebibytes * MIB) throw tooLarge(what, mebibytes);
      if (chunk[end - 1] !== NEWLINE) continue;
      yield Buffer.concat(parts).toString();
      parts = [];
      size = 0;
    }
  }
  if (size > 0) yield Buffer.concat(parts).toString();
}
