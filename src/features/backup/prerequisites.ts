/** Checks for problems that would fail every backup, so that the status reports them before the first backup is due. */
import type { BackupPolicy } from "../../api/backup.js";
import type { Destination } from "../../api/destination.js";
import { LABELS } from "../../api/names.js";
import { oncePerObject } from "../../api/once.js";
import type { Cluster } from "../../cluster/facts.js";
import { cachedLookup, type CachedLookup } from "../../cluster/observe/lookups.js";
import type { KubeApi } from "../../kube/api.js";
import type { KubeObject } from "../../kube/kinds.js";
import { secretValues } from "../../kube/secret.js";
import { filePacking, encryptionProblem } from "./choice.js";

/** These objects belong to the user, so no informer caches them. */
const RECHECK_MS = 10_000;
const checked = oncePerObject<KubeApi, CachedLookup<string | undefined>>(() => cachedLookup({ ttl: RECHECK_MS }));

/** Backups on a member's volume would fill it, and would be lost with it. */
export const whyNotForBackups = ({ metadata }: KubeObject): string | undefined =>
  metadata.labels[LABELS.member] &&
  `the PVC ${metadata.name} is the volume of an etcd member, and its backups would be lost with it. Name a PVC of your own`;

async function pvcProblem(api: KubeApi, namespace: string, name: string): Promise<string | undefined> {
  const pvc = await api.get({ kind: "PersistentVolumeClaim", namespace, name });
  const remedy = "Create it, or correct spec.backup.destination.volume.claimName";
  if (!pvc) return `the PVC ${name} does not exist. ${remedy}`;
  return pvc.metadata.deletionTimestamp ? `the PVC ${name} is being deleted. Name another` : whyNotForBackups(pvc);
}

/** The Secret must have at least one key from each list. */
type SecretRequirement = { name?: string | null; keys: string[][] };

const neededSecrets = ({ s3, gcs, azure }: Destination): SecretRequirement[] => [
  { name: s3?.credentialsSecretName, keys: [["AWS_ACCESS_KEY_ID"], ["AWS_SECRET_ACCESS_KEY"]] },
  { name: s3?.caSecretName, keys: [["ca.crt"]] },
  { name: gcs?.credentialsSecretName, keys: [["credentials.json"]] },
  { name: azure?.credentialsSecretName, keys: [["AZURE_STORAGE_KEY", "AZURE_STORAGE_SAS_TOKEN"]] },
];

async function secretProblem(
  api: KubeApi,
  namespace: string,
  { name, keys }: SecretRequirement,
): Promise<string | undefined> {
  if (!name) return undefined;
  const secret = await api.get({ kind: "Secret", namespace, name });
  if (!secret) return `the Secret ${name} does not exist. Create it, or correct its name in spec.backup.destination`;
  const content = secretValues(secret);
  const missing = keys.find((choices) => !choices.some((key) => content[key]?.trim()));
  if (missing) return `the Secret ${name} has no value for ${missing.join(" or ")}. Add that key`;
  const binary = keys.flat().find((key) => content[key]?.includes("\0"));
  return binary && `${binary} of the Secret ${name} has NUL bytes, as UTF-16 has. Save it as UTF-8`;
}

async function recipientProblem(policy: BackupPolicy): Promise<string | undefined> {
  for (const [i, recipient] of (filePacking(policy).recipients ?? []).entries()) {
    const { Encrypter } = await import("age-encryption");
    try {
      new Encrypter().addRecipient(recipient);
    } catch {
      return `recipient ${i + 1} of spec.backup.encryption is not an age public key, or has a typing error. Copy it from age-keygen -y`;
    }
  }
  return undefined;
}

/** Returns why no backup to the cluster's destination can work, and what to do. */
export async function destinationProblem(api: KubeApi, cluster: Cluster): Promise<string | undefined> {
  const { namespace, uid, generation, spec } = cluster;
  const policy = spec.backup;
  const destination = policy?.destination;
  if (!policy || !destination) return undefined;
  const check = async (): Promise<string | undefined> => {
    const problems = await Promise.all([
      recipientProblem(policy),
      destination.volume && pvcProblem(api, namespace, destination.volume.claimName),
      ...neededSecrets(destination).map((need) => secretProblem(api, namespace, need)),
    ]);
    return problems.find(Boolean);
  };
  return encryptionProblem(policy) ?? checked(api)(`${uid}/${generation}`, check);
}
