import type { V1Container, V1EnvVar, V1Pod, V1PodAntiAffinity, V1PodSpec } from "@kubernetes/client-node";
import { ANNOTATIONS, CONTAINER, LABELS, memberSecretName, PORTS } from "../api/names.js";
import type { Template } from "../api/spec.js";
import { hasTLS } from "../model/address.js";
import type { Cluster } from "../model/facts.js";
import { ZONE_LABEL } from "../model/placement.js";
import { imageOf, podHashOf } from "../model/revision.js";
import type { PodOrder } from "../model/step.js";
import { argumentsOf, TLS_PATH, VOLUME_PATH } from "./flags.js";
import { ownedMetadata, selectorOf } from "./metadata.js";
import { probesOf } from "./probes.js";
import { TICKET_VARIABLES, ticketAnnotations } from "./ticket.js";

const NON_ROOT = 65532;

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

function containerOf(cluster: Cluster, member: string, template: Template): V1Container {
  const tls = hasTLS(cluster) ? [{ name: "tls", mountPath: TLS_PATH, readOnly: true }] : [];
  return {
    name: CONTAINER,
    image: imageOf(template),
    command: ["/usr/local/bin/etcd"],
    args: argumentsOf(cluster, member, template),
    // The API server checks the user's entries, in a dry run before any member gets them.
    env: [...TICKET_VARIABLES, ...((template.pod.env ?? []) as unknown as V1EnvVar[])],
    ports: Object.entries(PORTS).map(([name, containerPort]) => ({ name, containerPort })),
    resources: template.resources,
    volumeMounts: [{ name: "data", mountPath: VOLUME_PATH }, ...tls],
    ...probesOf(template.version),
    terminationMessagePolicy: "FallbackToLogsOnError",
    securityContext: {
      allowPrivilegeEscalation: false,
      capabilities: { drop: ["ALL"] },
      readOnlyRootFilesystem: true,
      ...template.pod.containerSecurityContext,
    },
  };
}

function specOf(cluster: Cluster, member: string, { template, neighbours }: PodOrder): V1PodSpec {
  const { affinity, securityContext } = template.pod;
  const tls = hasTLS(cluster) ? [{ name: "tls", secret: { secretName: memberSecretName(member) } }] : [];
  const passedOn = { ...template.pod, env: undefined, containerSecurityContext: undefined } as Partial<V1PodSpec>;
  return {
    ...passedOn,
    affinity: { podAntiAffinity: spreading(cluster, neighbours), ...affinity },
    automountServiceAccountToken: false,
    // A Service named etcd would inject ETCD_* variables, and etcd refuses a setting that is given twice.
    enableServiceLinks: false,
    containers: [containerOf(cluster, member, template)],
    volumes: [{ name: "data", persistentVolumeClaim: { claimName: member } }, ...tls],
    securityContext: {
      runAsNonRoot: true,
      runAsUser: NON_ROOT,
      runAsGroup: NON_ROOT,
      fsGroup: NON_ROOT,
      fsGroupChangePolicy: "OnRootMismatch",
      seccompProfile: { type: "RuntimeDefault" },
      ...securityContext,
    },
  };
}

function present(values: Record<string, string | null>): Record<string, string> {
  return Object.fromEntries(Object.entries(values).filter((pair): pair is [string, string] => pair[1] !== null));
}

export function podOf(cluster: Cluster, member: string, order: PodOrder): V1Pod {
  const metadata = ownedMetadata(cluster, member, member);
  const annotations = {
    ...present(order.metadata.annotations),
    // Every run of a Pod that is born sealed is under the seal, whatever its node's clock says.
    ...ticketAnnotations(cluster, member, order.ticket, 0),
    [ANNOTATIONS.podHash]: podHashOf(order.template),
  };
  return {
    apiVersion: "v1",
    kind: "Pod",
    metadata: { ...metadata, labels: { ...metadata.labels, ...present(order.metadata.labels) }, annotations },
    spec: specOf(cluster, member, order),
  };
}
