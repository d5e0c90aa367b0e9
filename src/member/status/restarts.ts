import type { Observation } from "../../cluster/observation.js";
import { podRefusal } from "../../plan/back-off.js";
import type { Progress } from "../../plan/proposal.js";
import { livePod } from "../facts/facts.js";
import type { Member } from "../facts/member.js";

/** How long a new Pod may be down before that no longer counts as part of a restart. */
const RESTART_MS = 60_000;

export const wasJustRestartedInPlace = ({ now }: Observation, member: Member): boolean =>
  now - (livePod(member)?.restartedInPlaceAt ?? -Infinity) < RESTART_MS;

function isStartingUp({ now }: Observation, voter: Member, isOnTrial: boolean): boolean {
  const pod = livePod(voter);
  if (!pod) return true;
  const isNew = pod.container.restarts === 0 && (isOnTrial || now - pod.createdAt < RESTART_MS);
  return isNew && !(pod.ready && voter.probe?.kind === "Refusal");
}

/** Whether a voter is down because quorate restarts it, and nothing has gone wrong with that. */
export function isRestarting(observed: Observation, underWay: Progress[], voter: Member): boolean {
  if (voter.clocks.cause ?? voter.loss ?? podRefusal(observed, voter)) return false;
  if (wasJustRestartedInPlace(observed, voter)) return true;
  const isOnTrial = observed.update !== observed.current && voter.revision === observed.update;
  // A rollout also waits for members that it has not restarted.
  if (!isStartingUp(observed, voter, isOnTrial)) return false;
  // With one or two voters, a restart loses the quorum, and then the plan reports no progress.
  if (!observed.hasQuorum) return isOnTrial || observed.memory.refreshed?.member === voter.name;
  return underWay.some(({ topic, member }) => topic === "Rollout" && member === voter.name);
}
