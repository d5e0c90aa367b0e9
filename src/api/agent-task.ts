/** What the operator tells the agent in a Pod, and what the agent answers. */
import { z } from "zod";
import { Destination } from "./destination.js";
import { PointInTime } from "./restore.js";

export const TASK_VARIABLE = "QUORATE_TASK";
/** `--agent-image` can name the image of the first release, whose agent reads this one. */
export const FIRST_TASK_VARIABLE = "QUORATE_ERRAND";
/** The variables that hold the content of Secrets. */
export const VARIABLES = {
  ca: "QUORATE_ETCD_CA",
  certificate: "QUORATE_ETCD_CERTIFICATE",
  key: "QUORATE_ETCD_KEY",
  tokenKey: "QUORATE_ETCD_TOKEN_KEY",
  storeCA: "QUORATE_STORE_CA",
  googleKey: "QUORATE_GOOGLE_KEY",
  azureKey: "AZURE_STORAGE_KEY",
  azureToken: "AZURE_STORAGE_SAS_TOKEN",
  identity: "QUORATE_IDENTITY",
} as const;
export const AGENT_COMMAND = ["node", "/app/dist/agent/main.js"];
/** The agent's exit code for an error that another attempt would meet again. */
export const LASTING_EXIT = 3;

export const STORE_PATH = "/backups";
/** The folder that the containers of one Pod share, and the files in it that etcd and etcdutl read. */
export const WORK_PATH = "/work";
export const WORK_FILES = { snapshot: "snapshot.db", tokenKey: "token.key", data: "data" } as const;
/** Where the etcd that a Job starts on its copy listens. Only that Pod can reach it. */
export const COPY_HOST = "127.0.0.1";
/** Where the shipper of a continuous backup reports. */
export const SHIPPER_PORT = 8080;

const place = { destination: Destination, key: z.string() };
const source = {
  host: z.string(),
  /** The name to verify its certificate for, if that is not `host`. */
  serverName: z.string().optional(),
  clusterID: z.string(),
};

/** The ending of a file's name says whether it is compressed. */
const encryption = { recipients: z.array(z.string()).optional() };

const saving = {
  ...place,
  ...source,
  ...encryption,
  time: z.string(),
  /** Only a scheduled backup has it. It then prunes the others. */
  keep: z.object({ count: z.int(), maxAgeMs: z.number().optional() }).optional(),
  /** Whether changes are shipped, which can be replayed onto this snapshot. */
  isContinuous: z.literal(true).optional(),
  /** Whether it is only good once `Verify` has found it so. */
  isRestored: z.literal(true).optional(),
};

const reading = {
  ...place,
  /** Named in the message for a file that cannot be opened. */
  identitySecretName: z.string().optional(),
};

export const AgentTask = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("Save"), ...saving }),
  z.object({ kind: z.literal("Verify"), ...saving }),
  z.object({ kind: z.literal("Delete"), ...place }),
  z.object({ kind: z.literal("Ship"), ...place, ...source, ...encryption, ending: z.string(), intervalMs: z.number() }),
  z.object({
    kind: z.literal("Fetch"),
    ...reading,
    sha256: z.string().optional(),
    skipHashCheck: z.boolean(),
    /** The etcd that is to run on it. */
    version: z.string(),
    pointInTime: PointInTime.optional(),
    /** Whether an etcd is started on the copy. */
    isChecked: z.literal(true).optional(),
  }),
  z.object({ kind: z.literal("KeepLeases") }),
  z.object({ kind: z.literal("Replay"), ...reading }),
  z.object({
    kind: z.literal("Check"),
    /** By how much the copy's revision has been raised. */
    bump: z.number(),
    /** Set if a running cluster is given up for the copy, which must then be fit to serve. */
    needs: z.object({ quota: z.number().nullable(), canLogIn: z.boolean() }).optional(),
  }),
]);

const measures = { revision: z.number(), sizeBytes: z.number(), sha256: z.string(), version: z.string() };

/** The JSON file beside each snapshot. Only a file that has one is ever pruned. */
export const Description = z.object({
  writer: z.literal("quorate"),
  format: z.literal(1),
  clusterID: z.string(),
  time: z.string(),
  scheduled: z.boolean(),
  ...measures,
  recipients: z.array(z.string()).optional(),
  verified: z.enum(["Checksum", "Restore"]).optional(),
  /** The snapshot holds nothing after this revision, nor after this time. Only then can changes be replayed onto it. */
  upTo: z.object({ revision: z.number(), time: z.string() }).optional(),
});

export const Saved = z.object({
  ...measures,
  verified: z.enum(["Checksum", "Restore"]).default("Checksum"),
  /** The keys of the oldest and the newest file that were pruned. */
  pruned: z.tuple([z.string(), z.string()]).optional(),
  warning: z.string().optional(),
});

export const Checked = z.object({ revision: z.number() });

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

/** What `kubectl quorate history` asks in the shipper's Pod, and each line of the answer. */
export const HistoryQuery = z.object({ prefix: z.string(), sinceMs: z.number(), identity: z.string().optional() });
export const HistoryLine = z.object({
  revision: z.number(),
  time: z.string(),
  type: z.enum(["PUT", "DELETE"]),
  key: z.string(),
});

export type AgentTask = z.infer<typeof AgentTask>;
export type AgentTaskOf<Kind extends AgentTask["kind"]> = Extract<AgentTask, { kind: Kind }>;
export type Description = z.infer<typeof Description>;
export type Saved = z.infer<typeof Saved>;
export type Checked = z.infer<typeof Checked>;
export type Shipping = z.infer<typeof Shipping>;
export type HistoryQuery = z.infer<typeof HistoryQuery>;
export type HistoryLine = z.infer<typeof HistoryLine>;

/** Whether the agent of the first release does all that a task asks. It would ignore the rest, encryption included. */
export function isOfFirstRelease(task: AgentTask): boolean {
  if (task.kind !== "Save" && task.kind !== "Fetch" && task.kind !== "Delete") return false;
  const { s3, volume } = task.destination;
  const isKnown = volume ?? (s3 && !(s3.serverSideEncryption ?? s3.kmsKeyID ?? s3.storageClass));
  if (task.kind === "Fetch") return Boolean(isKnown) && !task.isChecked;
  return (
    Boolean(isKnown) && task.key.endsWith(".db") && (task.kind === "Delete" || !(task.isContinuous ?? task.isRestored))
  );
}
