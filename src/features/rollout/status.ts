import type { RolloutStatus } from "../../api/status.js";
import { tidyMessage } from "../../cluster/conditions.js";
import type { Observation } from "../../cluster/observation.js";
import { currentJoiner, ownVoters } from "../../member/facts/roles.js";
import type { FeatureStatus } from "../../plan/feature.js";
import type { Plan, Progress } from "../../plan/proposal.js";
import { progressWithRefusals } from "../../plan/refusals.js";
import { isCanary } from "../../revision/running.js";
import { PENDING } from "./plan.js";
import { isRolloutPending } from "./record.js";

function rollbackMessage({ storedState: { rollout }, desired, cluster }: Observation): string | undefined {
  if (rollout?.state !== "Error" || (desired && desired.name !== rollout.revision)) return undefined;
  const next = `It is not tried again until the spec changes, or you run: kubectl quorate retry ${cluster.name} -n ${cluster.namespace}`;
  return `The rollout to revision ${rollout.revision} (etcd ${rollout.to}) is rolled back: ${rollout.failure}. ${next}`;
}

function rolloutField(observed: Observation, [progress]: Progress[]): RolloutStatus | undefined {
  const { desired, current, storedState } = observed;
  if (desired && current && desired.name in observed.revisions && isRolloutPending(observed)) {
    return {
      state: "Pending",
      from: current.template.version,
      to: desired.template.version,
      canary: "",
      rolledOut: 0,
      message: tidyMessage(observed.rolloutHold ?? PENDING),
    };
  }
  if (!storedState.rollout) return undefined;
  const { state, from, to, revision } = storedState.rollout;
  const joiner = currentJoiner(observed);
  const messages = {
    Rolling: progress?.message ?? "No change is under way.",
    Succeed: "",
    Error: rollbackMessage(observed) ?? "",
  };
  return {
    state,
    from,
    to,
    canary: joiner && isCanary(observed, joiner) ? joiner.name : "",
    rolledOut: ownVoters(observed).filter((voter) => voter.revision?.name === revision).length,
    message: tidyMessage(messages[state]),
  };
}

function whyNotReady(observed: Observation): FeatureStatus["notReady"] {
  const failure = rollbackMessage(observed);
  if (failure) return { reason: "RolloutRolledBack", message: failure };
  if (!isRolloutPending(observed)) return undefined;
  return {
    reason: "RolloutPending",
    message: observed.rolloutHold ?? (observed.mayRollOut ? "A rollout is about to start." : PENDING),
  };
}

export const rolloutStatus = (observed: Observation, plan: Plan): FeatureStatus => ({
  fields: { rollout: rolloutField(observed, progressWithRefusals(observed, plan)) },
  notReady: whyNotReady(observed),
});
