/** What the plugin asks about the backup store in the shipper's Pod, and the lines of each answer. */
import { z } from "zod";
import { Descent } from "./lineage.js";
import { PointInTime } from "./restore.js";

const HistoryQuery = z.object({
  kind: z.literal("History"),
  own: Descent,
  prefix: z.string(),
  sinceMs: z.number(),
  identity: z.string().optional(),
});

/** What an EtcdRestore with this source would restore. */
const PreviewQuery = z.object({
  kind: z.literal("Preview"),
  own: Descent,
  pointInTime: PointInTime,
  clusterID: z.string().optional(),
  /** The etcd version that is to run on it. */
  version: z.string().optional(),
});

export const StoreQuery = z.discriminatedUnion("kind", [HistoryQuery, PreviewQuery]);

const Moment = z.object({ revision: z.number(), time: z.string() });
const clusterID = z.string();

/** The lines come in the order of time. */
export const HistoryLine = z.discriminatedUnion("kind", [
  z.object({
    kind: z.literal("Change"),
    clusterID,
    ...Moment.shape,
    type: z.enum(["PUT", "DELETE"]),
    keyBase64: z.string(),
  }),
  /** Every change of this span follows. `hasEarlier`: the store has older changes than were asked for. */
  z.object({
    kind: z.literal("Covered"),
    clusterID,
    from: z.string(),
    until: Moment.partial({ revision: true }),
    hasEarlier: z.boolean(),
  }),
  /** The store has no changes from before this time, or without a time none at all. */
  z.object({ kind: z.literal("UnknownBefore"), clusterID, time: z.string().optional() }),
  /** Nothing tells whether there were later changes. */
  z.object({ kind: z.literal("UnknownAfter"), clusterID, ...Moment.shape, cause: z.string() }),
  z.object({ kind: z.enum(["Gap", "NotShipped"]), clusterID, first: z.number(), last: z.number() }),
  /** These changes were made at some time after `since`, and before the time that each has. */
  z.object({ kind: z.literal("Late"), clusterID, first: z.number(), last: z.number(), since: z.string() }),
  z.object({ kind: z.literal("Unreadable"), clusterID, first: z.number(), last: z.number(), cause: z.string() }),
]);

export const Preview = z.discriminatedUnion("kind", [
  z.object({
    kind: z.literal("Restorable"),
    clusterID,
    snapshot: z.object({
      key: z.string(),
      version: z.string().optional(),
      recipients: z.array(z.string()).optional(),
      ...Moment.shape,
    }),
    /** A sentence on the unrelated histories in the folder. */
    others: z.string().optional(),
    /** The last change that would be replayed, at most. Absent if the snapshot is all. */
    lastChange: Moment.optional(),
  }),
  /** `awaitsShipping`: the cluster has changes that are not in the store yet, and that may make it work. */
  z.object({ kind: z.literal("Refused"), cause: z.string(), awaitsShipping: z.boolean() }),
]);

export type HistoryQuery = z.infer<typeof HistoryQuery>;
export type PreviewQuery = z.infer<typeof PreviewQuery>;
export type StoreQuery = z.infer<typeof StoreQuery>;
export type HistoryLine = z.infer<typeof HistoryLine>;
export type Preview = z.infer<typeof Preview>;
