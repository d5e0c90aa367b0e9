import { z } from "zod";
import { objectName, rule } from "./fields.js";
import { GROUP, WITHDRAW_FINALIZER } from "./names.js";

const Endpoint = z
  .string()
  .max(300)
  .meta(rule("self.matches('^https?://[^/@?#, ]+/?$')", "must be one URL such as http://old.apps.svc:2379"));

/** How the source is reached, and what of it quorate may change. */
export const Source = z.object({
  endpoints: z.array(Endpoint).min(1).max(16).describe("Client URLs of the source. One that answers is enough."),
  secretName: objectName
    .optional()
    .describe(
      "A Secret that opens the source as root, with any of `ca.crt`, `tls.crt`, `tls.key`, `username`, `password`.",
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
    .describe("The Service of the source's clients, which the cutover turns to quorate's members."),
});
export type Source = z.infer<typeof Source>;

export const Adopt = Source.extend({
  checkOnly: z
    .boolean()
    .default(false)
    .describe(
      "Report what would happen, and add no member. Set again before the cutover, it withdraws those that have joined.",
    ),
  cutover: z
    .enum(["Manual", "Auto"])
    .default("Manual")
    .describe("`Manual`: the source's members leave only after the `cutover` annotation."),
});

/** The latest comes last. */
export const STAGES = ["Withdrawn", "Joining", "CuttingOver", "Adopted"] as const;

/** The record of an adoption. The stored state has it, and every claim has a copy. */
export const Adoption = z.object({
  stage: z.enum(STAGES),
  /** The UID of the EtcdCluster that brought it to this stage. */
  owner: z.string(),
  clusterID: z.string(),
  version: z.string(),
  /** In bytes. */
  quota: z.number(),
  /** As the spec last had it, since a withdrawal begins when the spec has it no more. */
  source: Source,
  /** `spec.version` when the check passed. */
  specVersion: z.string().optional(),
  /** The client URLs of the source's members when the adoption began. */
  clientURLs: z.array(z.string()).optional(),
  /** Whether the source runs in the EtcdCluster's namespace, and so is deleted with that namespace. */
  isInNamespace: z.boolean().optional(),
  /** The EtcdCluster, as `namespace/name`, that joined the source first. This one withdraws. */
  yieldsTo: z.string().optional(),
});
export type Adoption = z.infer<typeof Adoption>;

/** An annotation on the EtcdCluster, which is the only object that outlasts the deletion of its namespace. */
export const AdoptionMarker = z.object({
  /** The UID of the EtcdCluster, so that a copied manifest's marker is ignored. */
  owner: z.string(),
  /** A copy of the record while the adoption is under way. Without it, the marker only says that `spec.adopt` was set. */
  record: Adoption.optional(),
  /** The Secret that may have this cluster's finalizer. */
  secretName: z.string().optional(),
});
export type AdoptionMarker = z.infer<typeof AdoptionMarker>;

/** What the cutover replaced in the source's Service. An annotation on that Service holds it. */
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
