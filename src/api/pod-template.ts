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
    .describe("Laid over the defaults: user, group and `fsGroup` 65532, non-root, the runtime's seccomp profile."),
  serviceAccountName: z.string().optional().describe("As in a Pod. Its token is not mounted."),
  env: z.array(passedOn).max(64).optional().describe("Variables for the container, as in a container."),
  containerSecurityContext: passedOn
    .optional()
    .describe("Laid over the defaults: no capabilities, no privilege escalation, a read-only root file system."),
});
