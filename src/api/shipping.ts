/** What the shipper of a continuous backup is told, and what it answers. */
import { z } from "zod";
import { Copying } from "./backup-task.js";
import { dateTime } from "./fields.js";
import { Lineage } from "./lineage.js";

/** Where the shipper reports. */
export const SHIPPER_PORT = 8080;

/** `key` is the folder of this cluster ID, and those of its ancestors are beside that. */
export const ShipTask = Copying.extend({
  kind: z.literal("Ship"),
  ending: z.string(),
  intervalMs: z.number(),
  lineage: Lineage.optional(),
  /** Whether quorate could log in to restored data that has authentication on. */
  canLogIn: z.boolean().optional(),
});

/** What the operator tells the shipper each time that it asks. None of it is worth a restart. */
export const ShipperQuery = z.object({
  /** The backup that has ended last. Each may have added a snapshot, or pruned some. */
  lastBackup: z.string().default(""),
  /** It changes whenever a restore of this history fails, since that may have missed a file. */
  failedRestores: z.string().default(""),
  /** The lost revision of a gap that has been told of, and has its snapshot. */
  closedGap: z.coerce.number().default(0),
  /** The etcd version that a restore would run. */
  version: z.string(),
});

const Unobserved = z.object({
  from: dateTime.describe("The last time that can be restored before it."),
  until: dateTime.describe("The first time that can be restored after it."),
  fromRevision: z.number().describe("The revision before it."),
  untilRevision: z.number().describe("The revision after it."),
});

const RecoverableWindow = z.object({
  recoverableFrom: dateTime.describe("The earliest time."),
  recoverableUntil: dateTime.describe(
    "The latest time: that of the last change that was shipped, or of a later snapshot.",
  ),
  recoverableFromRevision: z.number().optional().describe("The earliest revision."),
  recoverableRevision: z.number().describe("The latest revision."),
  unobserved: z
    .array(Unobserved)
    .optional()
    .describe("Spans whose changes the shipper saw late. Their revisions can be restored, and their times cannot."),
});

export const Recoverable = RecoverableWindow.extend({
  earlier: z
    .array(RecoverableWindow.extend({ clusterID: z.string().describe("The history that it belongs to.") }))
    .optional()
    .describe("The latest windows from before a gap, a change of the encryption key, a restore or a recovery."),
});

/** What the shipper of a continuous backup says of itself. */
export const Shipping = z.object({
  /** The backup that it was last told of before it listed the store. */
  listedAfter: z.string().optional(),
  /** The version that `window` was worked out for. */
  version: z.string().optional(),
  window: Recoverable.optional(),
  /** Whether the changes that it ships have no good snapshot to be replayed onto, or only a distant one. */
  needsSnapshot: z.boolean(),
  /** The last revision that could not be shipped, and why. */
  lostRevision: z.number().optional(),
  lostBecause: z.string().optional(),
  /** Whether this process has shipped a segment, or has found that there is nothing to ship. */
  hasProgressed: z.boolean().optional(),
  trouble: z.object({ message: z.string(), since: z.number() }).optional(),
});

export type ShipperQuery = z.infer<typeof ShipperQuery>;
export type RecoverableWindow = z.infer<typeof RecoverableWindow>;
export type Recoverable = z.infer<typeof Recoverable>;
export type Shipping = z.infer<typeof Shipping>;
