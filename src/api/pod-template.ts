import { z } from "zod";
import { passedOn, strings } from "./fields.js";

export const Metadata = z.object({
  labels: strings.optional().describe("Labels to add."),
  annotations: strings.optional().describe("Annotations to add."),
});

export const PodSpec = z.object({
  nodeSelector: strings.optional().describe("As in a Pod."),
  affinity: passedOn
    .optional()
    .describe("As in a Pod. Unless it has a `podAntiAffinity`, members prefer different nodes and zones."),
  tolerations: z.array(passedOn).max(64).optional().describe("As in a Pod."),
  topologySpreadConstraints: z.array(passedOn).max(16).optional().describe("As in a Pod."),
  priorityClassName: z.string().optional().describe("As in a Pod."),
  imagePullSecrets: z
    .array(z.object({ name: z.string().describe("The Secret's name.") }))
    .max(16)
    .optional()
    .describe("As in a Pod."),
  securityContext: passedOn
    .optional()
    .describe("Merged over the defaults: user, group and `fsGroup` 65532, non-root, the runtime's seccomp profile."),
  serviceAccountName: z.string().optional().describe("As in a Pod. Its token is not mounted."),
  schedulerName: z.string().optional().describe("As in a Pod."),
  runtimeClassName: z.string().optional().describe("As in a Pod."),
  dnsPolicy: z
    .enum(["ClusterFirst", "ClusterFirstWithHostNet", "Default", "None"])
    .optional()
    .describe("As in a Pod. With `Default` or `None`, `dnsConfig` must search the cluster's domain."),
  dnsConfig: passedOn.optional().describe("As in a Pod."),
  hostAliases: z.array(passedOn).max(64).optional().describe("As in a Pod."),
  env: z.array(passedOn).max(64).optional().describe("Environment variables for the container, as in a Pod."),
  containerSecurityContext: passedOn
    .optional()
    .describe("Merged over the defaults: no capabilities, no privilege escalation, a read-only root file system."),
});

export const MemberPodSpec = PodSpec.extend({
  containers: z.array(passedOn).max(16).optional().describe("Containers that run beside etcd."),
  initContainers: z.array(passedOn).max(16).optional().describe("As in a Pod."),
  volumes: z.array(passedOn).max(64).optional().describe("Volumes in addition to quorate's own `data` and `tls`."),
  volumeMounts: z.array(passedOn).max(64).optional().describe("Mounts for the etcd container."),
});

export type UserMetadata = z.infer<typeof Metadata>;
export type PodSpec = z.infer<typeof PodSpec>;
export type MemberPodSpec = z.infer<typeof MemberPodSpec>;
