/** What the operator tells the agent in a Pod, and what the agent answers. */
import { z } from "zod";
import { BACKUP_TASKS, InStore } from "./backup-task.js";
import { Descent } from "./lineage.js";
import { PointInTime } from "./restore.js";
import { ShipTask } from "./shipping.js";

export const TASK_VARIABLE = "QUORATE_TASK";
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

/** How much of an error reaches status. The kubelet keeps 4 KiB for each container, and 12 KiB for all of a Pod. */
export const MAX_ERROR_LENGTH = 2400;

export const STORE_PATH = "/backups";
/** The folder that the containers of one Pod share, and the files in it that etcd and etcdutl read. */
export const WORK_PATH = "/work";
export const WORK_FILES = { snapshot: "snapshot.db", tokenKey: "token.key", data: "data" } as const;
/** Where the etcd that a Job starts on its copy listens. Only that Pod can reach it. */
export const COPY_HOST = "127.0.0.1";

/** Named in the message for a file that cannot be opened. */
const identitySecretName = z.string().optional();

export const AgentTask = z.discriminatedUnion("kind", [
  ...BACKUP_TASKS,
  ShipTask,
  z.object({
    kind: z.literal("Fetch"),
    ...InStore.shape,
    identitySecretName,
    sha256: z.string().optional(),
    skipHashCheck: z.boolean(),
    /** The etcd that is to run on it, unless the snapshot decides that. */
    version: z.string().optional(),
    /** False if data with authentication on would lock quorate out. */
    canLogIn: z.boolean().optional(),
    pointInTime: PointInTime.optional(),
    /** The history that a person has named. */
    clusterID: z.string().optional(),
    /** The running cluster, if the folder is its own by default. Only its line of descent is then searched. */
    own: Descent.optional(),
  }),
  z.object({ kind: z.literal("KeepLeases") }),
  z.object({ kind: z.literal("Replay"), identitySecretName }),
  z.object({ kind: z.literal("Clear") }),
  z.object({
    kind: z.literal("Check"),
    /** By how much the revision has been raised. */
    bump: z.number(),
    /** Whether the copy is the one that changes were replayed onto, whose revision is not raised. */
    isReplayed: z.boolean().optional(),
    /** Set if a running cluster is given up for the copy, which must then be fit to serve. */
    needs: z.object({ quota: z.number().nullable(), canLogIn: z.boolean() }).optional(),
  }),
]);

export const Checked = z.object({ revision: z.number(), raisedTo: z.number().optional() });

export type AgentTask = z.infer<typeof AgentTask>;
export type AgentTaskOf<Kind extends AgentTask["kind"]> = Extract<AgentTask, { kind: Kind }>;
export type Checked = z.infer<typeof Checked>;
