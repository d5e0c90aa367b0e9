/** Keeps a joiner that waits for room on a node from taking the room of a voter that restarts. */
import type { Observation } from "../../cluster/observation.js";
import type { Step } from "../../plan/step.js";
import { isUnschedulable, livePod } from "../facts/facts.js";
import { isDependable } from "../facts/fitness.js";
import type { Member } from "../facts/member.js";
import { ownVoters } from "../facts/roles.js";
import { guard } from "../guard.js";

/** How long the room on a restarting voter's node is reserved for it. */
const RETURN_MS = 60_000;

export const needsRoom = ({ hasQuorum }: Observation, member: Member): boolean =>
  hasQuorum && member.state === "Registered" && (!member.pod || isUnschedulable(member));

/** Whether a voter's Pod has been deleted, and its new Pod is not scheduled yet. */
export const isVoterReturning = (observed: Observation): boolean =>
  ownVoters(observed).some(
    (voter) =>
      !livePod(voter)?.node && !voter.loss && !isDependable(observed, voter) && voter.clocks.stalledFor < RETURN_MS,
  );

/** Deletes the Pod of a joiner that the scheduler would place as soon as a voter's Pod is gone. */
export function reserveRoom(observed: Observation): Step | undefined {
  const member = observed.members.find((each) => needsRoom(observed, each) && livePod(each));
  return member && guard(observed, { kind: "DeletePod", member }).step;
}
