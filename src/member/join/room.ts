/** Keeps a joiner from taking the room on a node that a voter that restarts, or the first member, needs. */
import type { Observation } from "../../cluster/observation.js";
import type { Step } from "../../plan/step.js";
import { isUnschedulable, livePod } from "../facts/facts.js";
import { isDependable } from "../facts/fitness.js";
import type { Member } from "../facts/member.js";
import { findBootstrapMember, isQueued, ownVoters } from "../facts/roles.js";
import { guard } from "../guard.js";

/** How long the room on a restarting voter's node is reserved for it. */
const RETURN_MS = 60_000;

const lacksRoom = (member: Member): boolean => !member.pod || isUnschedulable(member);

export const needsRoom = ({ hasQuorum }: Observation, member: Member): boolean =>
  (isQueued(member) || (hasQuorum && member.state === "Registered")) && lacksRoom(member);

/**
 * The voters whose Pods have been deleted, and whose new Pods are not scheduled yet. The first member counts only
 * until the scheduler has its Pod. While its volume is provisioned, that Pod has no node, and still shows the failure
 * of an earlier attempt to schedule it.
 */
function membersOwedRoom(observed: Observation): Member[] {
  const first = findBootstrapMember(observed);
  if (first) return !livePod(first) || (isUnschedulable(first) && !first.pvc?.isProvisioning) ? [first] : [];
  return ownVoters(observed).filter(
    (voter) =>
      !livePod(voter)?.node && !voter.loss && !isDependable(observed, voter) && voter.clocks.stalledFor < RETURN_MS,
  );
}

/** Whether the joiner must have no Pod for now. One that only waits for its turn gives up even a node that it has. */
export function mustYieldRoom(observed: Observation, joiner: Member): boolean {
  if (needsRoom(observed, joiner)) return membersOwedRoom(observed).length > 0;
  return isQueued(joiner) && membersOwedRoom(observed).some(isUnschedulable);
}

/** Deletes the Pod of a joiner that the scheduler would place as soon as a voter's Pod is gone. */
export function reserveRoom(observed: Observation): Step | undefined {
  const member = observed.members.find((each) => needsRoom(observed, each) && livePod(each));
  return member && guard(observed, { kind: "DeletePod", member }).step;
}
