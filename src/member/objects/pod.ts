import type { V1Container, V1EnvVar, V1Pod, V1PodAntiAffinity, V1PodSpec, V1Probe } from "@kubernetes/client-node";
import { ANNOTATIONS, CONTAINER, LABELS, memberSecretName, PORTS } from "../../api/names.js";
import { isAtLeast } from "../../api/version.js";
import { hasTLS } from "../../cluster/address.js";
import type { Cluster } from "../../cluster/facts.js";
import { containerConfinement, podConfinement, VOLUME_PATH } from "../../cluster/objects/container.js";
import { ownedMetadata, selectorOf } from "../../cluster/objects/metadata.js";
import { ZONE_LABEL } from "../../cluster/placement.js";
import { imageOf, podHashOf } from "../../cluster/revision.js";
import type { PodOrder } from "../../cluster/step.js";
import { argumentsOf, TLS_PATH } from "./flags.js";
import { INITIAL_CLUSTER_VARIABLES, initialClusterAnnotations } from "./initial-cluster.js";

/** What only the moment of making a Pod can tell. */
export interface PodCircumstances {
  secretVersion?: string;
  /** The size that its volume has. */
  capacity?: number;
  assignsIDs?: boolean;
}

/** Members avoid each other's nodes and zones, and twice as much those of the members that are there to stay. */
function spreading(cluster: Cluster, neighbours: string[]): V1PodAntiAffinity {
  const all = { matchLabels: selectorOf(cluster) };
  const staying = { ...all, matchExpressions: [{ key: LABELS.member, operator: "In", values: neighbours }] };
  const terms = (neighbours.length > 0 ? [all, staying] : [all]).flatMap((labelSelector) =>
    ["kubernetes.io/hostname", ZONE_LABEL].map((topologyKey) => ({
      weight: 100,
      podAffinityTerm: { labelSelector, topologyKey },
    })),
  );
  return { preferredDuringSchedulingIgnoredDuringExecution: terms };
}

function containerOf(cluster: Cluster, member: string, order: PodOrder): V1Container {
  const { template } = order;
  const tls = hasTLS(cluster) ? [{ name: "tls", mountPath: TLS_PATH, readOnly: true }] : [];
  return {
    name: CONTAINER,
    image: imageOf(template),
    command: ["/usr/local/bin/etcd"],
    args: argumentsOf(cluster, member, order),
    // The API server checks the user's entries, in a dry run before any member gets them.
    env: [...INITIAL_CLUSTER_VARIABLES, ...((template.pod.env ?? []) as unknown as V1EnvVar[])],
    ports: Object.entries(PORTS).map(([name, containerPort]) => ({ name, containerPort })),
    resources: template.resources,
    volumeMounts: [{ name: "data", mountPath: VOLUME_PATH }, ...tls],
    ...probesOf(template.version),
    terminationMessagePolicy: "FallbackToLogsOnError",
    securityContext: containerConfinement(template.pod),
  };
}

function specOf(cluster: Cluster, member: string, order: PodOrder, assignsIDs: boolean): V1PodSpec {
  const { template, neighbours } = order;
  const tls = hasTLS(cluster) ? [{ name: "tls", secret: { secretName: memberSecretName(member) } }] : [];
  const passedOn = { ...template.pod, env: undefined, containerSecurityContext: undefined } as Partial<V1PodSpec>;
  return {
    ...passedOn,
    affinity: { podAntiAffinity: spreading(cluster, neighbours), ...template.pod.affinity },
    automountServiceAccountToken: false,
    // A Service named etcd would inject ETCD_* variables, and etcd refuses a setting that is given twice.
    enableServiceLinks: false,
    containers: [containerOf(cluster, member, order)],
    volumes: [{ name: "data", persistentVolumeClaim: { claimName: member } }, ...tls],
    securityContext: podConfinement(template.pod, assignsIDs),
  };
}

function present(values: Record<string, string | null>): Record<string, string> {
  return Object.fromEntries(Object.entries(values).filter((pair): pair is [string, string] => pair[1] !== null));
}

export function podManifest(cluster: Cluster, member: string, order: PodOrder, circumstances: PodCircumstances): V1Pod {
  const { secretVersion, capacity = 0, assignsIDs = false } = circumstances;
  const metadata = ownedMetadata(cluster, member, member);
  const annotations = {
    ...present(order.metadata.annotations),
    // Every run of a Pod that is locked from the start is under the lock, whatever its node's clock says.
    ...initialClusterAnnotations(cluster, member, order.initialCluster, 0),
    [ANNOTATIONS.podHash]: podHashOf(order.template),
    [ANNOTATIONS.quota]: String(order.quota),
    [ANNOTATIONS.capacity]: String(capacity),
    ...(secretVersion && { [ANNOTATIONS.source]: secretVersion }),
    ...(order.trusts && { [ANNOTATIONS.trusts]: order.trusts.join() }),
    ...(order.template.clientAuth === "Disabled" && { [ANNOTATIONS.login]: "token" }),
  };
  return {
    apiVersion: "v1",
    kind: "Pod",
    metadata: { ...metadata, labels: { ...metadata.labels, ...present(order.metadata.labels) }, annotations },
    spec: specOf(cluster, member, order, assignsIDs),
  };
}

function probe(path: string, periodSeconds: number, forSeconds: number): V1Probe {
  return {
    httpGet: { path, port: "metrics" },
    periodSeconds,
    timeoutSeconds: 3,
    failureThreshold: forSeconds / periodSeconds,
  };
}

/** Liveness depends on neither quorum nor alarms, and outlasts a day of loading and a long defragmentation. */
export function probesOf(version: string): Pick<V1Container, "startupProbe" | "livenessProbe" | "readinessProbe"> {
  const [live, ready] = isAtLeast(version, "3.5.11")
    ? ["/livez", "/readyz"]
    : ["/health?serializable=true&exclude=NOSPACE&exclude=CORRUPT", "/health?exclude=NOSPACE"];
  return {
    startupProbe: probe(live, 1, 86_400),
    livenessProbe: probe(live, 30, 600),
    readinessProbe: probe(ready, 1, 3),
  };
}
