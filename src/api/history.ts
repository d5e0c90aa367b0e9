import { z } from "zod";

/** What `kubectl quorate history` asks in the shipper's Pod, and each line of the answer. */
export const HistoryQuery = z.object({ prefix: z.string(), sinceMs: z.number(), identity: z.string().optional() });
export const HistoryLine = z.object({
  revision: z.number(),
  time: z.string(),
  type: z.enum(["PUT", "DELETE"]),
  key: z.string(),
});

export type HistoryQuery = z.infer<typeof HistoryQuery>;
export type HistoryLine = z.infer<typeof HistoryLine>;
