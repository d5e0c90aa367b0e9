/** etcd's users are read and written through its log, so they are touched only when the wanted ones change. */
import type { Observation } from "../model/observation.js";
import { votersOf } from "../model/roster.js";
import type { Step } from "../model/step.js";
import type { Entry } from "./ledger-entry.js";

/** Authentication goes on only when every voter accepts the tokens of every other. */
export function noteAuth(cluster: Observation): Entry | undefined {
  const { ledger, hasQuorum, good } = cluster;
  if (ledger.users || !hasQuorum || !cluster.cluster.spec.auth.enabled || !good?.template.tokens) return undefined;
  return votersOf(cluster).every(({ revision }) => revision?.template.tokens)
    ? { change: { users: { taken: [] } } }
    : undefined;
}

export const areUsersApplied = ({ ledger, users }: Observation): boolean =>
  users?.digest !== undefined && ledger.users?.applied === users.digest;

/** A change that is cut off leaves neither the old users nor the new, so the old are forgotten first. */
export function forgetApplied({
  ledger: { users: record },
  users,
  cluster,
  isAccepted,
}: Observation): Entry | undefined {
  if (!isAccepted) return undefined;
  const isOutdated = !cluster.spec.auth.enabled || (users?.digest !== undefined && users.digest !== record?.applied);
  return record?.applied && isOutdated ? { change: { users: { taken: record.taken } } } : undefined;
}

export function userChores({ cluster, ledger, hasQuorum, users }: Observation): Step[] {
  const { enabled } = cluster.spec.auth;
  if (!ledger.users || ledger.users.applied || !hasQuorum || (enabled && !users?.digest)) return [];
  const message = enabled
    ? "Authentication is on, with the users of the spec."
    : "Authentication is off, and the users that quorate made are deleted.";
  return [{ kind: "ApplyUsers", notices: [{ reason: "UsersApplied", message }] }];
}
