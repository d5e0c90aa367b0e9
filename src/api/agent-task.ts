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

export const STORE_PATH = "/backups";
/** The folder that the containers of one Pod share, and the files in it that etcd and etcdutl read. */
export const WORK_PATH = "/work";
export const WORK_FILES = { snapshot: "snapshot.db", tokenKey: "token.key", data: "data" } as const;
/** Where the etcd that a Job starts on its copy listens. Only that Pod can reach it. */
export const COPY_HOST = "127.0.0.1";

const reading = {
  ...InStore.shape,
  /** Named in the message for a file that cannot be opened. */
  identitySecretName: z.string().optional(),
};

export const AgentTask = z.discriminatedUnion("kind", [
  ...BACKUP_TASKS,
  ShipTask,
  z.object({
    kind: z.literal("Fetch"),
    ...reading,
    sha256: z.string().optional(),
    skipHashCheck: z.boolean(),
    /** The etcd that is to run on it. */
    version: z.string(),
    pointInTime: PointInTime.optional(),
    /** The history that a person has named. */
    clusterID: z.string().optional(),
    /** The running cluster, if the folder is its own by default. Only its line of descent is then searched. */
    own: Descent.optional(),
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

export const Checked = z.object({ revision: z.number() });

export type AgentTask = z.infer<typeof AgentTask>;
export type AgentTaskOf<Kind extends AgentTask["kind"]> = Extract<AgentTask, { kind: Kind }>;
export type Checked = z.infer<typeof Checked>;
