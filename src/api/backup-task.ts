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
  /** Only a scheduled backup has it. It then prunes the others. */
  keep: z.object({ count: z.int(), maxAgeMs: z.number().optional() }).optional(),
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
  ...measures,
  lineage: Lineage.optional(),
  recipients: z.array(z.string()).optional(),
  verified: z.enum(["Checksum", "Restore"]).optional(),
  /** The snapshot holds nothing after this revision, nor after this time. Only then can changes be replayed onto it. */
  upTo: z.object({ revision: z.number(), time: z.string() }).optional(),
  ...RecordedSpec.shape,
});

export const Saved = z.object({
  ...measures,
  verified: z.enum(["Checksum", "Restore"]).default("Checksum"),
  /** The keys of the oldest and the newest file that were pruned. */
  pruned: z.tuple([z.string(), z.string()]).optional(),
  warning: z.string().optional(),
});

export type Description = z.infer<typeof Description>;
export type RecordedSpec = z.infer<typeof RecordedSpec>;
export type Saved = z.infer<typeof Saved>;
