import type { V1PodDisruptionBudget, V1Service } from "@kubernetes/client-node";
import { isOurs, livePod } from "../model/member.js";
import type { Observation } from "../model/observation.js";
import { budgetOf } from "./budget.js";
import { secretOrdersOf, type SecretOrder } from "./secret.js";
import { clientServicesOf, memberServiceOf } from "./service.js";
import { monitorOf, type PodMonitor } from "./monitor.js";

/** The objects that should stand around the members. */
export interface Support {
  secrets: SecretOrder[];
  services: V1Service[];
  budgets: V1PodDisruptionBudget[];
  monitors: PodMonitor[];
  /** The names of the ControllerRevisions that are still needed. */
  revisions: string[];
}

/** The members that have a Service and certificates. */
export function equippedOf({ members }: Observation): string[] {
  const present = members.filter((member) => isOurs(member) && (member.claim?.deleting === false || livePod(member)));
  return present.map(({ name }) => name);
}

export function supportOf(observation: Observation, domain: string, monitorLabels = {}): Support {
  const { cluster, members, ledger, wanted } = observation;
  const names = equippedOf(observation);
  const budget = budgetOf(cluster, members.filter(({ isVoter }) => isVoter).length, observation.replicas);
  const revisions = [
    ledger.good,
    ledger.rollout?.revision,
    wanted?.name,
    ...observation.retired.map(({ claim }) => claim?.revision),
    ...members.flatMap(({ claim }) => [claim?.revision, claim?.good]),
  ];
  return {
    secrets: secretOrdersOf(cluster, names, domain),
    services: [...clientServicesOf(cluster), ...names.map((name) => memberServiceOf(cluster, name))],
    budgets: budget ? [budget] : [],
    monitors: [monitorOf(cluster, monitorLabels)],
    revisions: revisions.filter((name) => name !== undefined),
  };
}
