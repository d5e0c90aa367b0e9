/** What status says about the joiners that wait for their turn. */
import type { MemberStatus } from "../../api/status.js";
import { tidyMessage } from "../../cluster/conditions.js";
import { isStopped } from "../../cluster/mode.js";
import type { Observation } from "../../cluster/observation.js";
import { livePod } from "../facts/facts.js";
import type { Member } from "../facts/member.js";
import { currentJoiner, isQueued, joiners } from "../facts/roles.js";

function describePod(member: Member): string {
  const pod = livePod(member);
  const { cause } = member.clocks;
  if (!pod) return "It has no Pod yet.";
  if (cause) return `It is not ready to start: ${cause.message.replace(/\.$/, "")}.`;
  return pod.isAtGate
    ? "Its Pod has its node, volume and image, and is expected to show CreateContainerConfigError until then."
    : "Meanwhile its Pod gets its node, volume and image.";
}

export function queuedMemberStatus(observed: Observation, member: Member): Pick<MemberStatus, "reason" | "message"> {
  const joiner = currentJoiner(observed);
  if (!isQueued(member) || isStopped(observed) || (member === joiner && !member.pod)) return {};
  const turn = member === joiner ? "It is the next to be added as a learner." : `It joins after ${joiner?.name}.`;
  return { reason: "WaitingForTurn", message: tidyMessage(`${turn} ${describePod(member)}`) };
}

/** A sentence to append to the progress of a join. Empty if no other joiner waits. */
export function describeQueue(observed: Observation): string {
  const names = joiners(observed)
    .slice(1)
    .filter(isQueued)
    .map(({ name }) => name);
  if (names.length === 0) return "";
  return ` ${names.join(", ")} ${names.length === 1 ? "waits for its" : "wait for their"} turn.`;
}
