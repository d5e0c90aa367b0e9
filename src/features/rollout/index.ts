import type { Observation } from "../../cluster/observation.js";
import { currentJoiner } from "../../member/facts/roles.js";
import type { Feature, Reply } from "../../plan/feature.js";
import { isCanary } from "../../revision/running.js";
import { ROLLOUT_ACTORS } from "./act.js";
import { delayCanaryPromotion } from "./canary.js";
import { observeTurn } from "./observe.js";
import { planRecoveryRestart, planDowngradeCancel, planRollout } from "./plan.js";
import {
  beginRollout,
  finishRollout,
  noteCanary,
  noteDowngrade,
  noteFailedJoiner,
  noteFailedMember,
  passPointOfNoReturn,
} from "./record.js";
import { rolloutStatus } from "./status.js";

function promote(observed: Observation, name: string): Reply {
  const joiner = currentJoiner(observed);
  const { rollout } = observed.storedState;
  if (!rollout || !joiner || !isCanary(observed, joiner)) return { ignored: "there is no canary" };
  if (joiner.name !== name) return { ignored: `the canary is ${joiner.name}` };
  const approved = { member: name, at: observed.now };
  return { effect: `${name} is promoted unless a gate fails`, change: { rollout: { ...rollout, approved } } };
}

function retry({ storedState }: Observation): Reply {
  if (storedState.rollout?.state !== "Error") return { ignored: "no rollout was rolled back" };
  return { effect: "the rolled-back revision is tried again", change: { rollout: undefined, failedJoin: undefined } };
}

export const rollout = {
  name: "rollouts",
  observe: observeTurn,
  whenUnobserved: () => ({ mayRollOut: false }),
  rules: [
    passPointOfNoReturn,
    beginRollout,
    noteDowngrade,
    noteFailedMember,
    noteFailedJoiner,
    noteCanary,
    finishRollout,
  ],
  // The value of a `restart` request is part of the desired revision, so nothing else needs to change.
  requests: { promote, retry, restart: () => ({ effect: "the members restart one at a time", change: {} }) },
  intents: (observed) => [
    planDowngradeCancel(observed),
    planRecoveryRestart(observed),
    delayCanaryPromotion(observed),
    planRollout(observed),
  ],
  act: ROLLOUT_ACTORS,
  status: rolloutStatus,
} satisfies Feature;
