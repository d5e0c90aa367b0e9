import { z } from "zod";
import { Address } from "../../api/address.js";
import { parseJSON } from "../../api/json.js";
import { Lineage } from "../../api/lineage.js";
import { ANNOTATIONS, LABELS } from "../../api/names.js";
import { oncePerObject } from "../../api/once.js";
import { parseQuantity } from "../../api/quantity.js";
import { FetchRecord, RestoreRecord } from "../../api/restore.js";
import type { KubeObject } from "../../kube/kinds.js";
import type { Claim } from "../facts.js";

const Content = z.object({
  spec: z.object({
    storageClassName: z.string().optional(),
    volumeAttributesClassName: z.string().optional(),
    resources: z.object({ requests: z.object({ storage: z.string() }) }),
  }),
  status: z
    .object({
      phase: z.enum(["Pending", "Bound", "Lost"]).default("Pending"),
      capacity: z.object({ storage: z.string().optional() }).optional(),
      conditions: z.array(z.object({ type: z.string(), status: z.string() })).default([]),
    })
    .prefault({}),
});

const Restore = z.enum(["Pending", "Done"]).optional().catch(undefined);

export const readClaim = oncePerObject((object: KubeObject): Claim => {
  const { spec, status } = Content.parse(object);
  const { name, uid, labels, annotations, deletionTimestamp } = object.metadata;
  const size = parseQuantity(spec.resources.requests.storage) ?? 0;
  // Such a volume has grown, and its file system follows when it is next mounted, if not before.
  const isGrown = status.conditions.some((each) => each.type === "FileSystemResizePending" && each.status === "True");
  return {
    name,
    uid,
    deleting: deletionTimestamp !== undefined,
    phase: status.phase,
    size,
    createdAt: Date.parse(object.metadata.creationTimestamp ?? "") || undefined,
    capacity: isGrown ? size : parseQuantity(status.capacity?.storage ?? ""),
    quotaFollowsVolume: LABELS.quota in labels,
    namespace: annotations[ANNOTATIONS.namespace],
    scheme: annotations[ANNOTATIONS.scheme],
    address: parseJSON(annotations[ANNOTATIONS.address], Address),
    restore: Restore.parse(annotations[ANNOTATIONS.restore]),
    restoredBy: parseJSON(annotations[ANNOTATIONS.restoredBy], RestoreRecord),
    fetched: parseJSON(annotations[ANNOTATIONS.fetched], FetchRecord),
    lineage: parseJSON(annotations[ANNOTATIONS.lineage], Lineage),
    retired: annotations[ANNOTATIONS.retired],
    adoption: annotations[ANNOTATIONS.adoption],
    foreignData: annotations[ANNOTATIONS.foreignData],
    isKept: LABELS.kept in labels,
    currentRevision: annotations[ANNOTATIONS.currentRevision],
    storageClassName: spec.storageClassName,
    attributesClass: spec.volumeAttributesClassName,
    memberID: annotations[ANNOTATIONS.memberID],
    clusterID: annotations[ANNOTATIONS.clusterID],
    revision: annotations[ANNOTATIONS.revision],
  };
});
