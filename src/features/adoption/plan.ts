/** Our members join through the member machine as usual. This file limits their votes until the cutover. */
import type { Observation } from "../../cluster/observation.js";
import { canSign } from "../../member/facts/trust.js";
import { activeAdoption, isBeforeCutover, isWithdrawing } from "../../cluster/source.js";
import { best } from "../../member/facts/ranking.js";
import { currentJoiner, ownVoters } from "../../member/facts/roles.js";
import { sourceVoters, voteLimit } from "../../member/facts/source-voters.js";
import { handOver } from "../../member/leadership.js";
import { missingVoterCount } from "../../member/scale.js";
import type { Intent } from "../../plan/intent.js";
import type { SafeStep } from "../../plan/step.js";
import { awaitingCutoverProgress, planCutover, adoptionProgress } from "./cutover.js";
import { isReadyForCutover } from "./record.js";
import { isCutoverAbandoned, undoCutover } from "./undo-cutover.js";

/** Until the cutover a source member leads, so that losing our members does not even cause an election. */
export function handBackSteps(observed: Observation): SafeStep[] {
  const leader =
    isBeforeCutover(observed) && ownVoters(observed).find(({ isLeader, isHealthy }) => isLeader && isHealthy);
  const to = best(
    sourceVoters(observed).filter(({ answer }) => answer?.isLinearizable),
    ({ answer }) => [answer?.appliedIndex ?? 0],
  );
  return leader && to ? [handOver(leader, to, ", as the cutover has not begun")] : [];
}

function planJoining(observed: Observation): Intent | undefined {
  const voters = ownVoters(observed);
  const joiner = currentJoiner(observed);
  const extra = voters.length > voteLimit(observed) && missingVoterCount(observed) >= 0 && voters.at(-1);
  if (extra)
    return { kind: "Remove", member: extra, why: "the source's members must be the majority until the cutover" };
  if (!canSign(observed.certificates) && !isWithdrawing(observed))
    return {
      kind: "Wait",
      priority: "Urgent",
      locks: ["disruption"],
      progress: adoptionProgress("No member joins until the CAs can sign.", "Joining"),
    };
  if (!isReadyForCutover(observed)) return undefined;
  const progress = awaitingCutoverProgress(observed);
  return joiner && voters.length === 0 ? { kind: "Hold", member: joiner, progress } : { kind: "Wait", progress };
}

export function planAdoption(observed: Observation): Intent | undefined {
  if (!activeAdoption(observed)) return undefined;
  if (isBeforeCutover(observed)) return planJoining(observed);
  if (!isCutoverAbandoned(observed)) return planCutover(observed);
  // etcd refuses a join while a voter is down, so the join must not hide what a person has to do.
  const intent = undoCutover(observed);
  return intent && { ...intent, priority: "Urgent" };
}
