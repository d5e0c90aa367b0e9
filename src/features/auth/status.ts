import { conditionFalse, conditionTrue, type Verdict } from "../../cluster/conditions.js";
import type { Observation } from "../../cluster/observation.js";
import { isChange } from "../../member/status/readiness.js";
import type { FeatureStatus } from "../../plan/feature.js";
import type { Plan } from "../../plan/proposal.js";
import { refusedSteps } from "../../plan/refusals.js";
import { areUsersApplied } from "./plan.js";

function usersVerdict(observed: Observation, plan: Plan): Verdict {
  const { storedState, users } = observed;
  const { enabled } = observed.spec.auth;
  if (!enabled && !storedState.users) return conditionTrue("NotNeeded", "spec.auth.enabled is false.");
  if (!storedState.users)
    return conditionFalse(
      "UsersPending",
      "Authentication will be turned on once every member runs with signed tokens.",
    );
  if (!enabled || !areUsersApplied(observed)) {
    const refusal = refusedSteps(observed, plan).find(({ step }) => step.kind === "ApplyUsers");
    const obstacle = refusal
      ? `${refusal.by} refused them: ${refusal.message}`
      : "This needs their Secrets and a quorum";
    return conditionFalse("UsersPending", `The users are being applied. ${obstacle}.`);
  }
  const taken = storedState.users.taken.map(
    (name) =>
      `etcd has a user ${name} that quorate did not create, so it is left unchanged. To take it over, set spec.auth.takeOver`,
  );
  const problems = [...(users?.problems ?? []), ...taken];
  const warning = storedState.tls ? "" : " TLS is off, so passwords and tokens are sent in the clear.";
  return problems.length > 0
    ? conditionFalse("UserInvalid", `Authentication is on, but ${problems.join("; ")}.${warning}`)
    : conditionTrue("UsersApplied", `Authentication is on, with the users of the spec.${warning}`);
}

/**
 * While a rollout prepares the members for authentication, `Ready` reports that rollout instead of the pending users.
 */
export function authStatus(observed: Observation, plan: Plan): FeatureStatus {
  const verdict = usersVerdict(observed, plan);
  const isCause = verdict.reason === "UsersPending" && !plan.underWay.some(isChange);
  return { conditions: { UsersReady: verdict }, notReady: isCause ? verdict : undefined };
}
