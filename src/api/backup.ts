/** The schemas of EtcdBackup and of an EtcdCluster's `spec.backup`. */
import { z } from "zod";
import { Destination } from "./destination.js";
import { dateTime, newRules, objectName, Resources, rule, rules, seconds } from "./fields.js";
import { Metadata, PodSpec } from "./pod-template.js";
import { Schedule } from "./schedule.js";

const Retention = z.object({
  count: z
    .int()
    .min(1)
    .max(1000)
    .default(24)
    .describe(
      "How many scheduled backups to keep. The same number of snapshots for a continuous backup is kept as well.",
    ),
  maxAge: z
    .string()
    .max(16)
    .meta(rule("self.matches('^([0-9]{1,5}[dhms])+$')", "must be a duration in d, h, m and s: write it like 30d"))
    .nullish()
    .describe("Also delete backups that are older than this, such as `30d`. The newest is always kept."),
});

const recipients = z
  .array(
    z
      .string()
      .max(2100)
      .meta(
        rule(
          "self.matches('^[[:space:]\\uFEFF\\u00A0]*age1[a-z0-9]{58,}[[:space:]\\u00A0]*$')",
          "must be one public key of age, which starts with age1",
        ),
      ),
  )
  .max(8);

const Encryption = z.object({
  recipients: recipients
    .optional()
    .describe("age public keys. The identity of any one of them decrypts a file. With no key, nothing is written."),
  identitySecretName: objectName
    .optional()
    .describe(
      "A Secret whose key `identity` decrypts the files. Only a restore reads it, so it need not exist until then.",
    ),
  includeCredentials: z
    .boolean()
    .optional()
    .describe(
      "True: each backup also has the CAs, the token key and the passwords, encrypted, and a restore into a new " +
        "namespace brings them back. If omitted: false.",
    ),
});

const Continuous = z.object({
  enabled: z
    .boolean()
    .default(false)
    .describe("Run a Pod that watches every key, and writes the changes to the destination."),
  intervalSeconds: z.int().min(1).max(3600).default(10).describe("How often that Pod writes the changes."),
});

const Verification = z.enum(["Checksum", "Restore"]);

/** Starts the annotation `made-for` of the backup that an EtcdKeyRestore takes before it writes. */
export const FOR_KEY_RESTORE = "key-restore/";

export const RETRY_SECONDS = 300;

/** A policy that only names the identity for restores needs no recipients, because it writes nothing. */
const lacksRecipients = (policy: string): string =>
  `(has(${policy}.encryption) && (!has(${policy}.encryption.recipients) || size(${policy}.encryption.recipients) == 0)` +
  ` && (has(${policy}.schedule) || ${policy}.beforeUpgrade || ${policy}.continuous.enabled))`;

const POLICY_RULES = [
  rules(
    ["!has(self.schedule) || has(self.destination)", "a schedule needs a destination"],
    ["!self.beforeUpgrade || has(self.destination)", "beforeUpgrade needs a destination"],
    ["!self.continuous.enabled || has(self.destination)", "a continuous backup needs a destination"],
    [
      "!has(self.encryption) || !has(self.encryption.includeCredentials) || !self.encryption.includeCredentials" +
        " || has(self.encryption.recipients) && size(self.encryption.recipients) > 0",
      "includeCredentials needs encryption.recipients, because credentials are never written unencrypted",
    ],
  ),
  newRules(lacksRecipients("oldSelf.value()"), [
    `!${lacksRecipients("self")}`,
    "encryption needs recipients: add the public key that age-keygen -y prints, or remove encryption",
  ]),
].flatMap((each) => each["x-kubernetes-validations"]);

export const BackupPolicy = z
  .object({
    schedule: Schedule.nullish().describe(
      "Cron's five fields, in UTC. Each cluster starts with a fixed delay of up to 30 s. If omitted: on demand only.",
    ),
    retention: Retention.prefault({}).describe("Which backups to keep. Manual backups are never pruned."),
    destination: Destination.optional().describe("Where backups are stored: exactly one of these."),
    compression: z.enum(["None", "Gzip"]).default("None").describe("How the files are compressed."),
    encryption: Encryption.optional().describe("How the files are encrypted, before they leave the Pod."),
    verify: Verification.default("Checksum").describe(
      "`Restore`: each backup is also restored and started in a second Job, and its hash is compared with the member's.",
    ),
    retrySeconds: seconds(0, RETRY_SECONDS).describe("How long a backup is retried after a transient error."),
    beforeUpgrade: z
      .boolean()
      .default(false)
      .describe("True: a rollout to another minor version waits for a fresh backup."),
    continuous: Continuous.prefault({}).describe("Ship every change, so that any point in time can be restored."),
    resources: Resources.optional().describe(
      "For every Pod that saves, fetches, restores or deletes. If omitted: what the namespace allows.",
    ),
    podTemplate: z
      .object({
        metadata: Metadata.optional().describe("The Pod's labels and annotations."),
        spec: PodSpec.optional().describe(
          "The Pod's settings. A restore uses only the service account, environment variables and pull Secrets.",
        ),
      })
      .optional()
      .describe("What to add to the Pod that saves, fetches or deletes a snapshot."),
  })
  .meta({ "x-kubernetes-validations": POLICY_RULES });

export const BackupSpec = z.object({
  clusterName: objectName.meta(rule("self == oldSelf", "cannot change")).describe("The EtcdCluster to back up."),
  destination: Destination.nullish().describe(
    "Where the backup is stored. If omitted: the cluster's `spec.backup.destination`.",
  ),
  deletionPolicy: z
    .enum(["Retain", "Delete"])
    .default("Retain")
    .describe("Whether deleting this object deletes its file. Deleting the namespace never does."),
});

const time = dateTime.optional();

export const BackupStatus = z.object({
  phase: z
    .enum(["Pending", "Running", "Succeeded", "Failed"])
    .describe("`Succeeded`: the file was read back and verified."),
  message: z.string().describe("What the backup waits for, or why it failed."),
  url: z.string().optional().describe("The file's URL, once the backup has succeeded."),
  revision: z
    .number()
    .optional()
    .describe("The backup contains every write up to this revision, and possibly a few more."),
  sizeBytes: z.number().optional().describe("The size of the file."),
  sha256: z.string().optional().describe("The SHA-256 of the file."),
  verified: Verification.optional().describe("How the backup was verified, once it has succeeded."),
  recipients: z.array(z.string()).optional().describe("The public keys that the file is encrypted to."),
  credentialsID: z.string().optional().describe("A fingerprint of the credentials, if the backup includes them."),
  version: z.string().optional().describe("The etcd version that wrote the snapshot."),
  member: z.string().optional().describe("The member that the snapshot is taken from."),
  startTime: time.describe("When the backup began."),
  step: z
    .enum(["Saving", "Saved", "Verifying"])
    .optional()
    .describe("The current step of the latest attempt. It is removed once that attempt's Jobs have been deleted."),
  stepTime: time.describe("When that step began."),
  workPVC: z.string().optional().describe("With `verify: Restore`, the PVC that the attempt restores the snapshot on."),
  attempts: z.int().optional().describe("How many attempts have failed."),
  retryTime: time.describe("When the next attempt begins, after one has failed."),
  deadline: time.describe("When retries end."),
  completionTime: time.describe("When the backup succeeded or failed."),
  destination: Destination.optional().describe("Where the backup is stored."),
  key: z.string().optional().describe("The file's path in the bucket or on the volume."),
  namespace: z
    .string()
    .optional()
    .describe("The namespace that took the backup. A copy elsewhere never deletes the file."),
});

export type BackupPolicy = z.infer<typeof BackupPolicy>;
export type BackupSpec = z.infer<typeof BackupSpec>;
export type BackupStatus = z.infer<typeof BackupStatus>;

/**
 * Extracts the keys from an identity file. `age-keygen` writes comments into it, and users concatenate several files.
 */
export const parseIdentities = (file: string): string[] => file.match(/AGE-SECRET-KEY-[-0-9A-Z]+/g) ?? [];
