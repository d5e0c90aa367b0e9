/** Spreads the members' Pods over nodes and zones. */
import type { V1Affinity, V1LabelSelector, V1PodAntiAffinity, V1PodSpec } from "@kubernetes/client-node";
import { HOSTNAME_LABEL, LABELS, ZONE_LABEL } from "../../api/names.js";
import type { Cluster } from "../../cluster/facts.js";
import { castList } from "../../cluster/objects/container.js";
import { clusterSelector } from "../../cluster/objects/metadata.js";
import type { PodOrder } from "../../plan/step.js";

/** More than any cluster has members. */
const ANY_SKEW = 100;

const memberSelectors = (cluster: Cluster, names: string[]): V1LabelSelector[] =>
  names.length > 0
    ? [
        {
          matchLabels: clusterSelector(cluster),
          matchExpressions: [{ key: LABELS.member, operator: "In", values: names }],
        },
      ]
    : [];

/** Members prefer different nodes and zones. Members that are not about to leave count twice. */
function antiAffinity(cluster: Cluster, { template, neighbours, others }: PodOrder): V1PodAntiAffinity {
  const { placement } = template;
  const own = (template.pod.affinity as V1Affinity | undefined)?.podAntiAffinity;
  const keys = new Set([...(own ? [] : [HOSTNAME_LABEL, ZONE_LABEL]), ...(placement ? [placement.topologyKey] : [])]);
  const preferred = [{ matchLabels: clusterSelector(cluster) }, ...memberSelectors(cluster, neighbours)].flatMap(
    (labelSelector) =>
      [...keys].map((topologyKey) => ({ weight: 100, podAffinityTerm: { labelSelector, topologyKey } })),
  );
  // The term lists the members, so that a removed member's Pod that is stuck on a dead node does not block its zone.
  const required =
    placement?.spread === "Required"
      ? memberSelectors(cluster, others).map((labelSelector) => ({ labelSelector, topologyKey: placement.topologyKey }))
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

/**
 * A node without the topology label satisfies any anti-affinity. A spread constraint that allows any skew excludes such
 * nodes.
 */
function spreadConstraints({ template: { pod, placement } }: PodOrder): V1PodSpec["topologySpreadConstraints"] {
  const own = pod.topologySpreadConstraints ?? [];
  if (placement?.spread !== "Required") return castList(own);
  const ours = { topologyKey: placement.topologyKey, whenUnsatisfiable: "DoNotSchedule", maxSkew: ANY_SKEW };
  const isPresent = own.some(
    ({ topologyKey, whenUnsatisfiable }) => topologyKey === ours.topologyKey && whenUnsatisfiable === "DoNotSchedule",
  );
  return castList(isPresent ? own : [...own, ours]);
}

export function podPlacement(cluster: Cluster, order: PodOrder): Partial<V1PodSpec> {
  return {
    affinity: { ...order.template.pod.affinity, podAntiAffinity: antiAffinity(cluster, order) },
    topologySpreadConstraints: spreadConstraints(order),
  };
}
