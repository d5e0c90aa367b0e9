import { z } from "zod";
import { scalar } from "./fields.js";

export const DEFAULT_COMPACTION = { mode: "Periodic", retention: "1h" } as const;

const Compaction = z.object({
  mode: z
    .enum(["Periodic", "Revision", "Disabled"])
    .default(DEFAULT_COMPACTION.mode)
    .describe("Whether history is kept for a time, for a number of revisions, or for ever."),
  retention: scalar("duration or number")
    .default(DEFAULT_COMPACTION.retention)
    .describe("For `Periodic` a duration such as `30m`; for `Revision` a number of revisions."),
});

const Defragmentation = z.object({
  enabled: z.boolean().default(true).describe("Give free space back, one member at a time."),
  minFreePercent: z.int().min(0).max(100).default(50).describe("Only when this much of the file is free."),
  minFreeSize: scalar("quantity").default("100Mi").describe("And only when at least this much is."),
});

export const Maintenance = z.object({
  quota: scalar("quantity")
    .optional()
    .describe("The most that the database may hold. Left out: a quarter of `storage.size`, at most 8Gi."),
  compaction: Compaction.prefault({}).describe("How much history etcd keeps. A change restarts one member at a time."),
  defragmentation: Defragmentation.prefault({}).describe("When a member's file is rewritten to its real size."),
});
