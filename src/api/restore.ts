/** The EtcdRestore, and what it and an EtcdCluster say of the snapshot to restore. */
import { z } from "zod";
import { Places } from "./destination.js";
import { countOf, dateTime, exactlyOne, objectName, rule, rules } from "./fields.js";
import { Descent } from "./lineage.js";
import { minorOf } from "./version.js";

export const PointInTime = z
  .object({
    time: dateTime.optional().describe("The last revision that was seen by this time, such as `2026-03-01T12:00:00Z`."),
    revision: z.int().min(1).max(1e15).optional().describe("This revision."),
    latest: z
      .boolean()
      .meta(rule("self", "must be true, or be left out"))
      .optional()
      .describe("The last revision that was shipped."),
  })
  .meta(exactlyOne("time", "revision", "latest"));

const clusterID = z
  .string()
  .max(16)
  .meta(rule("self.matches('^[0-9a-f]+$')", "must be the status.clusterID of the EtcdCluster, in quotes"));

const SOURCES = ["backupName", ...Object.keys(Places.shape)];

export const Restore = z
  .object({
    backupName: objectName.optional().describe("An EtcdBackup in this namespace."),
    ...Places.shape,
    clusterID: clusterID
      .optional()
      .describe("Which history to restore, where a folder holds several that are unrelated."),
    skipHashCheck: z.boolean().default(false).describe("True for a copy of `member/snap/db`, which has no checksum."),
    identitySecretName: objectName
      .optional()
      .describe("A Secret whose key `identity` opens the files. Left out: that of the cluster's `backup.encryption`."),
    pointInTime: PointInTime.optional().describe(
      "A moment of a continuous backup. Alone, it is looked for in the cluster's own `backup.destination`.",
    ),
  })
  .meta(
    rules([
      `${countOf(SOURCES)} == 1 || ${countOf(SOURCES)} == 0 && has(self.pointInTime)`,
      `must have exactly one of ${SOURCES.join(", ")}, or pointInTime alone`,
    ]),
  );

export const RestoreSpec = z
  .object({
    clusterName: objectName.describe("The EtcdCluster to put back."),
    clusterID: clusterID.describe("Its `status.clusterID`. A restore changes that, so this object can act only once."),
    source: Restore.describe("What to restore, with the fields of an EtcdCluster's `spec.restore`."),
  })
  .meta(rule("self == oldSelf", "cannot change: delete this EtcdRestore, or make another"));

export const RestoreStatus = z.object({
  phase: z
    .enum(["Pending", "Running", "Succeeded", "Failed"])
    .describe("`Succeeded`: clients are served from the restored data. `Failed`: nothing has changed."),
  message: z.string().describe("What it does or waits for, or why it failed."),
  revision: z.number().optional().describe("The revision that was restored, before it was raised."),
  deadline: dateTime.optional().describe("When it fails, if it is still where the message says."),
  completionTime: dateTime.optional().describe("When it succeeded or failed."),
});

/** On the claim that an EtcdRestore has made. */
export const RestoreRecord = z.object({
  name: z.string(),
  uid: z.string(),
  /** The cluster that it takes the place of. */
  clusterID: z.string(),
  /** Known once the data is on the volume. */
  revision: z.number().optional(),
  /** The revision that the new cluster starts at. */
  raisedTo: z.number().optional(),
});

/** What the agent has copied onto a new member's volume. Times are milliseconds since 1970. */
export const Fetched = z.object({
  url: z.string(),
  /** The snapshot's history and time. Another tool's snapshot has neither. */
  source: Descent.optional(),
  time: z.number().optional(),
  /** The etcd version that wrote the snapshot. For another tool's, it is at most the minor version. */
  version: z.string().optional(),
  /** Whether changes after the snapshot are replayed. */
  hasChanges: z.boolean(),
  /** The last shipped revision, if the folder has later changes that were not asked for. */
  shippedUntil: z.number().optional(),
  /** The revision that etcdutl adds `--bump-revision` to. */
  baseRevision: z.number(),
  /** By how much the revisions of that line of descent can be ahead of the revision clock. */
  revisionOffset: z.number(),
});

/** On a PVC whose fetch Job has succeeded. */
export const FetchRecord = Fetched.extend({
  /** That Job's UID, and when it ended. */
  job: z.string(),
  fetchedAt: z.number(),
  /** A digest of what the Job was asked to fetch. */
  request: z.string(),
});

/** Why an etcd of that version cannot run on a snapshot of the other. */
export function versionProblem(snapshot: string | undefined, version: string): string | undefined {
  if (!snapshot || minorOf(snapshot) <= minorOf(version)) return undefined;
  const wanted = snapshot.split(".").length > 2 ? snapshot : `a release of ${snapshot}`;
  return `it is from etcd ${snapshot}, which etcd ${version} cannot open: set spec.version to ${wanted}`;
}

export type Fetched = z.infer<typeof Fetched>;
export type FetchRecord = z.infer<typeof FetchRecord>;
export type PointInTime = z.infer<typeof PointInTime>;
export type Restore = z.infer<typeof Restore>;
export type RestoreSpec = z.infer<typeof RestoreSpec>;
export type RestoreStatus = z.infer<typeof RestoreStatus>;
export type RestoreRecord = z.infer<typeof RestoreRecord>;
