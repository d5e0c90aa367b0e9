/** The Job that saves an EtcdBackup's file, or deletes it. */
import type { V1EnvVar, V1Volume } from "@kubernetes/client-node";
import { VARIABLES, WORK_PATH, type AgentTaskOf } from "../api/agent-task.js";
import { validMetadata } from "../api/checks.js";
import { digest } from "../api/digest.js";
import { ANNOTATIONS, API_VERSION, BACKUP_KIND, clientName, memberSecretName } from "../api/names.js";
import type { PodSpec, UserMetadata } from "../api/pod-template.js";
import type { Template } from "../api/spec.js";
import type { Cluster, Pod } from "../cluster/facts.js";
import { copyFlags, copyOf, inWork, unpackOf } from "../cluster/objects/copy.js";
import {
  agentOf,
  fromSecret,
  RESTORING,
  sizesFor,
  storeVolumes,
  withPullSecrets,
  WORK,
  type JobOrder,
} from "../cluster/objects/job.js";
import { userMetadataOf } from "../cluster/objects/metadata.js";
import { KEYS, TOKEN_KEY } from "../cluster/objects/secret.js";
import { runsWithTLS } from "../cluster/schemes.js";

export type BackupTask = AgentTaskOf<"Save" | "Delete">;

export interface Owner {
  namespace: string;
  name: string;
  uid: string;
}

/** A Job's name has at most 63 characters, and a backup's may have 253. */
export const backupJobName = ({ name, uid }: Owner, kind: BackupTask["kind"]): string =>
  `${name.slice(0, 44).replaceAll(".", "-")}-${digest(uid)}-${kind.toLowerCase()}`;

export function accessOf(cluster: Cluster, member: string, pod: Pod | undefined): V1EnvVar[] {
  const takesTokens = pod?.annotations[ANNOTATIONS.login] !== undefined;
  const parts = runsWithTLS(cluster, pod) ? (["ca", "certificate", "key"] as const) : [];
  return [
    ...parts.map((part) => fromSecret(VARIABLES[part], clientName(cluster.name), KEYS.client[part])),
    ...(takesTokens ? [fromSecret(VARIABLES.tokenKey, memberSecretName(member), TOKEN_KEY)] : []),
  ];
}

export interface BackupOrder {
  owner: Owner & UserMetadata;
  clusterName: string;
  /** A backup may outlive its cluster. */
  cluster?: Cluster;
  image: string;
  access?: V1EnvVar[];
  /** What the member runs that the snapshot is taken from. */
  template?: Template;
}

/** The plain snapshot rests on a volume like a member's, which goes with the Pod. */
function workVolumeOf(cluster: Cluster, { storage: { size, storageClassName } }: Template): V1Volume {
  const spec = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: size } }, storageClassName };
  const metadata = userMetadataOf(cluster, cluster.spec.storage.metadata);
  return { name: "work", ephemeral: { volumeClaimTemplate: { metadata, spec } } };
}

function partsOf({ cluster, image, access, template }: BackupOrder, task: BackupTask, pod: PodSpec): JobOrder["parts"] {
  if (task.kind !== "Save" || !task.isRestored)
    return { containers: [agentOf(image, task, pod, { env: access })], volumes: storeVolumes(task) };
  if (!cluster || !template) throw new Error("the revision of the member is not known yet");
  const work = { name: "work", mountPath: WORK_PATH };
  const asAgent = { ...template, pod };
  return {
    initContainers: [
      agentOf(image, task, pod, { name: `${WORK}-save`, env: access, work }),
      unpackOf(asAgent, RESTORING, work),
      copyOf(asAgent, copyFlags({ dataDir: inWork("data") }), [work]),
    ],
    containers: [agentOf(image, { ...task, kind: "Verify" }, pod, { work })],
    volumes: [workVolumeOf(cluster, template), ...storeVolumes(task)],
  };
}

export function backupJobOf(order: BackupOrder, task: BackupTask): JobOrder {
  const { owner, clusterName, cluster, template } = order;
  const { metadata: podMetadata, spec: pod = {} } = cluster?.spec.backup?.podTemplate ?? {};
  // Without its cluster, the backup's own labels are those that the namespace's policies are known to take.
  const inherited = validMetadata(cluster ? cluster.spec.inheritedMetadata : { labels: owner.labels });
  const forEtcd = task.kind === "Save" && task.isRestored ? template?.pod.imagePullSecrets : undefined;
  return {
    cluster: clusterName,
    metadata: {
      ...inherited,
      namespace: owner.namespace,
      name: backupJobName(owner, task.kind),
      ownerReferences: [{ apiVersion: API_VERSION, kind: BACKUP_KIND, name: owner.name, uid: owner.uid }],
    },
    podMetadata: validMetadata(inherited, podMetadata),
    sizes: sizesFor(cluster),
    pod: withPullSecrets(pod, forEtcd),
    parts: partsOf(order, task, pod),
  };
}
