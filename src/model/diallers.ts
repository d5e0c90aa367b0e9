import { z } from "zod";
import { linesOf } from "./log.js";

/** A member writes to the streams that its peers opened, and reads from its own. Only its log tells the two apart. */
const WRITER = "stream-writer-type";
const Line = z.object({ msg: z.string(), [WRITER]: z.literal("stream Message"), "remote-peer-id": z.string() });

/** The IDs of the peers that have dialled this member and are still connected, by its own log. */
export function diallersIn(log: string): string[] {
  const texts = log.split("\n").filter((text) => text.includes(WRITER));
  const lastWord = new Map(linesOf(texts, Line).map((line) => [line["remote-peer-id"], line.msg]));
  return [...lastWord].filter(([, msg]) => msg.startsWith("established ")).map(([id]) => id);
}
