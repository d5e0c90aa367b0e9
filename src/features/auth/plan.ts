/** etcd's users are read and written through its log, so they are touched only when the wanted ones change. */
import { allows } from "../../cluster/mode.js";
import type { Observation } from "../../cluster/observation.js";
import { votersOf } from "../../member/facts/roles.js";
import type { StateChange } from "../../plan/intent.js";
import type { SafeStep } from "../../plan/step.js";

/** Authentication goes on only when every voter accepts the tokens of every other. */
export function noteAuth(observed: Observation): StateChange | undefined {
  const { storedState, hasQuorum, current } = observed;
  if (storedState.users || !hasQuorum || !observed.spec.auth.enabled || !current?.template.tokens) return undefined;
  return allows(observed, "enablingAuth") && votersOf(observed).every(({ revision }) => revision?.template.tokens)
    ? { change: { users: { taken: [] } } }
    : undefined;
}

export const areUsersApplied = ({ storedState, users }: Observation): boolean =>
  users?.digest !== undefined && storedState.users?.applied === users.digest;

/** A change that is cut off leaves neither the old users nor the new, so the old are forgotten first. */
export function forgetApplied({ storedState, users, spec, isAccepted }: Observation): StateChange | undefined {
  if (!isAccepted) return undefined;
  const record = storedState.users;
  const isOutdated = !spec.auth.enabled || (users?.digest !== undefined && users.digest !== record?.applied);
  return record?.applied && isOutdated ? { change: { users: { taken: record.taken } } } : undefined;
}

export function userSteps({ cluster, storedState, hasQuorum, users }: Observation): SafeStep[] {
  const { enabled } = cluster.spec.auth;
  if (!storedState.users || storedState.users.applied || !hasQuorum || (enabled && !users?.digest)) return [];
  const message = enabled
    ? "Authentication is on, with the users of the spec."
    : "Authentication is off, and the users that quorate made are deleted.";
  return [{ kind: "ApplyUsers", needsLiveRead: true, events: [{ reason: "UsersApplied", message }] }];
}
