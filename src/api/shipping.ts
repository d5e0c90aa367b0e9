/** What the shipper of a continuous backup is told, and what it answers. */
import { z } from "zod";
import { Copying } from "./backup-task.js";

/** Where the shipper reports. */
export const SHIPPER_PORT = 8080;

export const ShipTask = Copying.extend({ kind: z.literal("Ship"), ending: z.string(), intervalMs: z.number() });

/** What the shipper of a continuous backup says of itself. */
export const Shipping = z.object({
  /** The backup that it was last told of before it listed the store. */
  listedAfter: z.string().optional(),
  window: z.object({ from: z.string(), until: z.string(), revision: z.number() }).optional(),
  /** Whether the changes that it ships have no snapshot to be replayed onto, or only a distant one. */
  needsSnapshot: z.boolean(),
  /** The last revision that etcd has compacted before it was shipped. */
  lostRevision: z.number().optional(),
  trouble: z.object({ message: z.string(), since: z.number() }).optional(),
});

export type Shipping = z.infer<typeof Shipping>;
