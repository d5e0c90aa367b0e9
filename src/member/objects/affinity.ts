/** Keeps the members' Pods apart. */
import type { V1Affinity, V1LabelSelector, V1PodAntiAffinity, V1PodSpec } from "@kubernetes/client-node";
import { HOSTNAME_LABEL, LABELS, ZONE_LABEL } from "../../api/names.js";
import type { Cluster } from "../../cluster/facts.js";
import { listOf } from "../../cluster/objects/container.js";
import { selectorOf } from "../../cluster/objects/metadata.js";
import type { PodOrder } from "../../plan/step.js";

/** More than any cluster has members. */
const ANY_SKEW = 100;

const among = (cluster: Cluster, names: string[]): V1LabelSelector[] =>
  names.length > 0
    ? [{ matchLabels: selectorOf(cluster), matchExpressions: [{ key: LABELS.member, operator: "In", values: names }] }]
    : [];

/** Members avoid each other's nodes and zones, and twice as much those of the members that are there to stay. */
function antiAffinityOf(cluster: Cluster, { template, neighbours, others }: PodOrder): V1PodAntiAffinity {
  const { placement } = template;
  const own = (template.pod.affinity as V1Affinity | undefined)?.podAntiAffinity;
  const keys = new Set([...(own ? [] : [HOSTNAME_LABEL, ZONE_LABEL]), ...(placement ? [placement.topologyKey] : [])]);
  const preferred = [{ matchLabels: selectorOf(cluster) }, ...among(cluster, neighbours)].flatMap((labelSelector) =>
    [...keys].map((topologyKey) => ({ weight: 100, podAffinityTerm: { labelSelector, topologyKey } })),
  );
  // The term names the members, so that the Pod of a removed one, stuck on a dead node, keeps nobody out of its zone.
  const required =
    placement?.spread === "Required"
      ? among(cluster, others).map((labelSelector) => ({ labelSelector, topologyKey: placement.topologyKey }))
      : [];
  return {
    ...own,
    preferredDuringSchedulingIgnoredDuringExecution: [
      own?.preferredDuringSchedulingIgnoredDuringExecution ?? [],
      preferred,
    ].flat(),
    requiredDuringSchedulingIgnoredDuringExecution: [
      own?.requiredDuringSchedulingIgnoredDuringExecution ?? [],
      required,
    ].flat(),
  };
}

/** An anti-affinity holds for any node that lacks the label. A constraint that allows any skew keeps such nodes out. */
function constraintsOf({ template: { pod, placement } }: PodOrder): V1PodSpec["topologySpreadConstraints"] {
  const own = pod.topologySpreadConstraints ?? [];
  if (placement?.spread !== "Required") return listOf(own);
  const ours = { topologyKey: placement.topologyKey, whenUnsatisfiable: "DoNotSchedule", maxSkew: ANY_SKEW };
  const isThere = own.some(
    ({ topologyKey, whenUnsatisfiable }) => topologyKey === ours.topologyKey && whenUnsatisfiable === "DoNotSchedule",
  );
  return listOf(isThere ? own : [...own, ours]);
}

export function placementOf(cluster: Cluster, order: PodOrder): Partial<V1PodSpec> {
  return {
    affinity: { ...order.template.pod.affinity, podAntiAffinity: antiAffinityOf(cluster, order) },
    topologySpreadConstraints: constraintsOf(order),
  };
}
