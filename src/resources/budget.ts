import type { V1PodDisruptionBudget } from "@kubernetes/client-node";
import { LABELS } from "../api/names.js";
import type { Cluster } from "../model/facts.js";
import { quorumOf } from "../model/view.js";
import { ownedMetadata, selectorOf } from "./metadata.js";

/** A cluster of one or two has none: it could only block drains for ever. One that is down to two for a while keeps it. */
export function budgetOf(cluster: Cluster, voters: number, replicas: number): V1PodDisruptionBudget | undefined {
  if (voters < (replicas < 3 ? 3 : 2)) return undefined;
  const isVoter = { key: LABELS.role, operator: "In", values: ["leader", "follower"] };
  return {
    apiVersion: "policy/v1",
    kind: "PodDisruptionBudget",
    metadata: ownedMetadata(cluster, cluster.name),
    spec: {
      minAvailable: quorumOf(voters),
      selector: { matchLabels: selectorOf(cluster), matchExpressions: [isVoter] },
      unhealthyPodEvictionPolicy: "AlwaysAllow",
    },
  };
}
