import type { V1PersistentVolumeClaim } from "@kubernetes/client-node";
import { ANNOTATIONS } from "../api/names.js";
import type { Cluster } from "../model/facts.js";
import type { Revision } from "../model/revision.js";
import { keptMetadata } from "./metadata.js";

export function claimOf(cluster: Cluster, member: string, { name, template }: Revision): V1PersistentVolumeClaim {
  const { size, storageClassName } = template.storage;
  return {
    apiVersion: "v1",
    kind: "PersistentVolumeClaim",
    metadata: { ...keptMetadata(cluster, member, member), annotations: { [ANNOTATIONS.revision]: name } },
    spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: size } }, storageClassName },
  };
}
