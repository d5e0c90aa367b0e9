import type { V1PersistentVolumeClaim } from "@kubernetes/client-node";
import { ANNOTATIONS, LABELS } from "../api/names.js";
import type { Observation } from "../model/observation.js";
import type { Revision } from "../model/revision.js";
import { keptMetadata } from "./metadata.js";

export function claimOf(
  { cluster, quotaFollowsVolume }: Observation,
  member: string,
  { name, template }: Revision,
  isSeeded = false,
): V1PersistentVolumeClaim {
  const { size, storageClassName } = template.storage;
  const metadata = keptMetadata(cluster, member, member);
  return {
    apiVersion: "v1",
    kind: "PersistentVolumeClaim",
    metadata: {
      ...metadata,
      labels: { ...metadata.labels, ...(quotaFollowsVolume && { [LABELS.quota]: "follows-volume" }) },
      annotations: {
        ...metadata.annotations,
        [ANNOTATIONS.revision]: name,
        [ANNOTATIONS.namespace]: cluster.namespace,
        ...(isSeeded && { [ANNOTATIONS.seed]: "Pending" }),
      },
    },
    spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: size } }, storageClassName },
  };
}
