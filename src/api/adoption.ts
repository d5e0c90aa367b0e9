import { z } from "zod";
import { objectName, rule } from "./fields.js";
import { GROUP, WITHDRAW_FINALIZER } from "./names.js";

const Endpoint = z
  .string()
  .max(300)
  .meta(rule("self.matches('^https?://[^/@?#, ]+/?$')", "must be one URL such as http://old.apps.svc:2379"));

/** How to reach the source, and which of its objects quorate may change. */
export const Source = z.object({
  endpoints: z.array(Endpoint).min(1).max(16).describe("Client URLs of the source. One that responds is enough."),
  secretName: objectName
    .optional()
    .describe(
      "A Secret with root's credentials for the source, in any of `ca.crt`, `tls.crt`, `tls.key`, `username`, `password`.",
    ),
  peerCASecretName: objectName
    .optional()
    .describe("A Secret with the `tls.crt` and `tls.key` of the CA that the source's peers trust."),
  peerAddress: z
    .enum(["Name", "ClusterIP"])
    .default("Name")
    .describe("`ClusterIP`: for a source that cannot resolve `.svc` names."),
  statefulSetName: objectName.optional().describe("The source's StatefulSet, which the cutover scales down."),
  serviceName: objectName
    .optional()
    .describe("The Service of the source's clients, which the cutover points at quorate's members."),
});
export type Source = z.infer<typeof Source>;

export const Adopt = Source.extend({
  checkOnly: z
    .boolean()
    .default(false)
    .describe(
      "Report what would happen, and add no member. Setting it before the cutover withdraws the members that have joined.",
    ),
  cutover: z
    .enum(["Manual", "Auto"])
    .default("Manual")
    .describe("`Manual`: the source's members leave only after the `cutover` annotation."),
});

/** In chronological order. */
export const STAGES = ["Withdrawn", "Joining", "CuttingOver", "Adopted"] as const;

/** The record of an adoption. It is in the stored state, with a copy on every PVC. */
export const Adoption = z.object({
  stage: z.enum(STAGES),
  /** The UID of the EtcdCluster that brought the adoption to this stage. */
  owner: z.string(),
  clusterID: z.string(),
  version: z.string(),
  /** In bytes. */
  quota: z.number(),
  /** The source as the spec last described it. A withdrawal needs it after `spec.adopt` has been removed. */
  source: Source,
  /** `spec.version` when the check passed. */
  specVersion: z.string().optional(),
  /** The client URLs of the source's members when the adoption began. */
  clientURLs: z.array(z.string()).optional(),
  /** Whether the source runs in the EtcdCluster's namespace, and so is deleted with that namespace. */
  isInNamespace: z.boolean().optional(),
  /** Another EtcdCluster, as `namespace/name`, that joined the source first. This cluster then withdraws. */
  yieldsTo: z.string().optional(),
});
export type Adoption = z.infer<typeof Adoption>;

/** An annotation on the EtcdCluster, which is the last object to remain while its namespace is being deleted. */
export const AdoptionMarker = z.object({
  /** The UID of the EtcdCluster, so that a copied manifest's marker is ignored. */
  owner: z.string(),
  /** A copy of the record while the adoption is under way. Without it, the marker only says that `spec.adopt` was set. */
  record: Adoption.optional(),
  /** The Secret that may have this cluster's finalizer. */
  secretName: z.string().optional(),
});
export type AdoptionMarker = z.infer<typeof AdoptionMarker>;

/** The routing of the source's Service before the cutover. It is stored in an annotation on that Service. */
export const OriginalRouting = z.object({
  selector: z.record(z.string(), z.string()),
  ports: z.array(z.object({ port: z.int(), targetPort: z.union([z.int(), z.string()]).optional() })),
});
export type OriginalRouting = z.infer<typeof OriginalRouting>;

/** On a Service that the cutover has switched: the EtcdCluster's name. An admission policy protects such a Service. */
export const ADOPTED_BY_LABEL = `${GROUP}/adopted-by`;
export const ORIGINAL_ROUTING_ANNOTATION = `${GROUP}/original-routing`;

/** Keeps the Secret of `spec.adopt.secretName`, without which quorate could not remove its members from the source. */
export const secretFinalizer = (cluster: string): string => `${WITHDRAW_FINALIZER}-${cluster}`;
