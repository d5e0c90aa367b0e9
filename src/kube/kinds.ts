import { z } from "zod";
import { API_VERSION } from "../api/names.js";

const PATHS = {
  ConfigMap: ["/api/v1", "configmaps"],
  ControllerRevision: ["/apis/apps/v1", "controllerrevisions"],
  EtcdCluster: [`/apis/${API_VERSION}`, "etcdclusters"],
  EtcdBackup: [`/apis/${API_VERSION}`, "etcdbackups"],
  Event: ["/api/v1", "events"],
  Job: ["/apis/batch/v1", "jobs"],
  Lease: ["/apis/coordination.k8s.io/v1", "leases"],
  Node: ["/api/v1", "nodes"],
  PersistentVolumeClaim: ["/api/v1", "persistentvolumeclaims"],
  Pod: ["/api/v1", "pods"],
  PodDisruptionBudget: ["/apis/policy/v1", "poddisruptionbudgets"],
  PodMonitor: ["/apis/monitoring.coreos.com/v1", "podmonitors"],
  Secret: ["/api/v1", "secrets"],
  Service: ["/api/v1", "services"],
} as const;
export type Kind = keyof typeof PATHS;

/** A collection, or with a name one object. */
export interface Place {
  kind: Kind;
  namespace?: string;
  name?: string;
  subresource?: string;
}

export function pathOf({ kind, namespace, name, subresource }: Place): string {
  const [root, plural] = PATHS[kind];
  const parts = [...(namespace ? ["namespaces", namespace] : []), plural, name, subresource];
  return [root, ...parts.filter((part) => part !== undefined).map(encodeURIComponent)].join("/");
}

const strings = z.record(z.string(), z.string()).default({});

/** The metadata is parsed here, and loses `managedFields`. The rest is parsed by whoever reads it. */
export const KubeObject = z.looseObject({
  metadata: z.object({
    name: z.string(),
    namespace: z.string().default(""),
    uid: z.string().default(""),
    resourceVersion: z.string().default(""),
    generation: z.number().default(0),
    creationTimestamp: z.string().nullish(),
    deletionTimestamp: z.string().optional(),
    finalizers: z.array(z.string()).default([]),
    ownerReferences: z.array(z.looseObject({ uid: z.string() })).default([]),
    labels: strings,
    annotations: strings,
  }),
});
export type KubeObject = z.infer<typeof KubeObject>;

export const KubeList = z.object({
  metadata: z.object({ resourceVersion: z.string(), continue: z.string().optional() }),
  items: z.array(KubeObject),
});
