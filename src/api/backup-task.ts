/** What the agent is told to do with a backup's file, what it writes beside that file, and what it answers. */
import { z } from "zod";
import { Destination } from "./destination.js";
import { Lineage } from "./lineage.js";

export const InStore = z.object({ destination: Destination, key: z.string() });

/** From a cluster into a store. The ending of a file's name says whether it is compressed. */
export const Copying = InStore.extend({
  host: z.string(),
  /** The name to verify its certificate for, if that is not `host`. */
  serverName: z.string().optional(),
  clusterID: z.string(),
  recipients: z.array(z.string()).optional(),
});

/** The cluster's spec without anything that can hold a secret. It is not parsed, so that any version's spec opens. */
const RecordedSpec = z.object({
  spec: z.record(z.string(), z.unknown()).optional(),
  /** The paths of the fields that were omitted, such as `spec.podTemplate.spec.env[0]`. */
  omittedFromSpec: z.array(z.string()).optional(),
});

const saving = {
  ...Copying.shape,
  time: z.string(),
  lineage: Lineage.optional(),
  ...RecordedSpec.shape,
  /** Only a backup that is scheduled or made for the shipper has it. It then prunes the others. */
  keep: z.object({ count: z.int(), maxAgeMs: z.number().optional() }).optional(),
  forShipper: z.literal(true).optional(),
  /** The earlier snapshots that were made for the shipper. Descriptions without `forShipper` call them scheduled. */
  shipperStamps: z.array(z.string()).optional(),
  /** Whether changes are shipped, which can be replayed onto this snapshot. */
  isContinuous: z.literal(true).optional(),
  /** Whether it is only good once `Verify` has found it so. */
  isRestored: z.literal(true).optional(),
};

export const BACKUP_TASKS = [
  z.object({ kind: z.literal("Save"), ...saving }),
  z.object({ kind: z.literal("Verify"), ...saving }),
  InStore.extend({ kind: z.literal("Delete") }),
] as const;

const measures = { revision: z.number(), sizeBytes: z.number(), sha256: z.string(), version: z.string() };

/** The JSON file beside each snapshot. Only a file that has one is ever pruned. */
export const Description = z.object({
  writer: z.literal("quorate"),
  format: z.literal(1),
  clusterID: z.string(),
  time: z.string(),
  scheduled: z.boolean(),
  /** Whether it was made for the shipper of a continuous backup, as a base to replay changes onto. */
  forShipper: z.boolean().optional(),
  ...measures,
  lineage: Lineage.optional(),
  recipients: z.array(z.string()).optional(),
  verified: z.enum(["Checksum", "Restore"]).optional(),
  /** Whether authentication was on. Only the snapshots of a continuous backup say. */
  hasAuth: z.boolean().optional(),
  /** The snapshot holds nothing after this revision, nor after this time. Only then can changes be replayed onto it. */
  upTo: z.object({ revision: z.number(), time: z.string() }).optional(),
  ...RecordedSpec.shape,
});

/** The time in the name of a snapshot or its description, such as `20260301T030000Z`. */
export const stampIn = (key: string): string => key.slice(key.lastIndexOf("/") + 1).split(".")[0] ?? "";

const StampRange = z.tuple([z.string().transform(stampIn), z.string().transform(stampIn)]);

export const Saved = z.object({
  ...measures,
  verified: z.enum(["Checksum", "Restore"]),
  /** The ranges of stamps, ends included, whose snapshots were pruned. A Job from before an upgrade gives one. */
  pruned: z.union([z.array(StampRange), StampRange.transform((range) => [range])]).optional(),
  warning: z.string().optional(),
});

export type Description = z.infer<typeof Description>;
export type RecordedSpec = z.infer<typeof RecordedSpec>;
export type Saved = z.infer<typeof Saved>;
