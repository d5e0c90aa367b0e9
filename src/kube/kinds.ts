import { z } from "zod";
import { API_VERSION } from "../api/names.js";
import { KubeError } from "./errors.js";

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

/**
 * Kubernetes allows no object a name that fails this. Escaping is not enough: a URL drops `.` and climbs at `..`,
 * an empty name is the whole collection, and the API server splits a path only after it has unescaped it.
 */
const isPathSegment = (name: string): boolean => !/^\.{0,2}$|[/%]/.test(name);

/** A name that would lead anywhere else is not found, as the API server would say of any name that no object has. */
export function pathOf({ kind, namespace, name, subresource }: Place): string {
  const [root, plural] = PATHS[kind];
  const scope = namespace === undefined || kind === "Node" ? [] : ["namespaces", namespace];
  const parts = [...scope, plural, name, subresource].filter((part) => part !== undefined);
  const wrong = parts.find((part) => !isPathSegment(part));
  if (wrong !== undefined) throw new KubeError(404, "NotFound", `no object can be named ${JSON.stringify(wrong)}`);
  return [root, ...parts.map(encodeURIComponent)].join("/");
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
