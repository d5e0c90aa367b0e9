/** What the Jobs for backups and restores share. */
import type { V1Container, V1EnvVar, V1Job, V1ObjectMeta, V1PodSpec, V1Volume } from "@kubernetes/client-node";
import { STORE_PATH, TASK_VARIABLE, VARIABLES, type AgentTask } from "../../api/agent-task.js";
import type { Destination } from "../../api/backup.js";
import { validEntries } from "../../api/checks.js";
import { LABELS } from "../../api/names.js";
import type { Template, UserMetadata } from "../../api/spec.js";
import { containerConfinement, literal, podConfinement } from "./container.js";

/** The last container of a Job. Those before it have names that start the same, which tells them from sidecars. */
export const WORK = "quorate";

export const fromSecret = (name: string, secret: string, key: string, optional = false): V1EnvVar => ({
  name,
  valueFrom: { secretKeyRef: { name: secret, key, optional } },
});

/** As variables and not as volumes, since the kubelet then says at once that a Secret is missing. */
function storeVariables({ s3 }: Destination): V1EnvVar[] {
  const { credentialsSecretName: credentials, caSecretName: ca } = s3 ?? {};
  const keys = ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"];
  return [
    ...(credentials ? keys.map((key) => fromSecret(key, credentials, key, key === "AWS_SESSION_TOKEN")) : []),
    ...(ca ? [fromSecret(VARIABLES.storeCA, ca, "ca.crt")] : []),
  ];
}

export function storeVolumes({ destination: { volume }, kind }: AgentTask): V1Volume[] {
  return volume
    ? [{ name: "snapshots", persistentVolumeClaim: { claimName: volume.claimName, readOnly: kind === "Fetch" } }]
    : [];
}

export function agentOf(image: string, task: AgentTask, pod: Template["pod"], hasCPULimit: boolean): V1Container {
  return {
    name: WORK,
    image,
    imagePullPolicy: "IfNotPresent",
    command: ["node", "/app/dist/agent/main.js"],
    env: [
      { name: TASK_VARIABLE, value: literal(JSON.stringify(task)) },
      ...storeVariables(task.destination),
      ...((pod.env ?? []) as unknown as V1EnvVar[]),
    ],
    volumeMounts: storeVolumes(task).map(({ name }) => ({ name, mountPath: STORE_PATH })),
    // Where the members need a limit on their CPU, a quota asks it of this Pod too.
    resources: {
      requests: { cpu: "50m", memory: "128Mi" },
      limits: { memory: "512Mi", ...(hasCPULimit && { cpu: "1" }) },
    },
    terminationMessagePolicy: "FallbackToLogsOnError",
    securityContext: containerConfinement(pod),
  };
}

export interface JobOrder {
  cluster: string;
  metadata: V1ObjectMeta;
  podMetadata?: UserMetadata;
  pod: Template["pod"];
  parts: Pick<V1PodSpec, "initContainers" | "containers" | "volumes">;
}

/** One try, with one Pod. Whoever made the Job reads that Pod, and decides about another. */
export function jobOf({ cluster, metadata, podMetadata, pod, parts }: JobOrder, assignsIDs: boolean): V1Job {
  const passedOn = { ...pod, env: undefined, containerSecurityContext: undefined } as Partial<V1PodSpec>;
  const template = {
    metadata: {
      labels: { ...validEntries("labels", podMetadata), [LABELS.jobOf]: cluster },
      annotations: validEntries("annotations", podMetadata),
    },
    spec: {
      ...passedOn,
      ...parts,
      restartPolicy: "Never",
      automountServiceAccountToken: false,
      enableServiceLinks: false,
      securityContext: podConfinement(pod, assignsIDs),
    },
  };
  return { apiVersion: "batch/v1", kind: "Job", metadata, spec: { backoffLimit: 0, template } };
}
