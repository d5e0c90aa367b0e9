import { mebibytes } from "../../api/format.js";
import { requestCommand } from "../../api/names.js";
import type { Reason } from "../../api/reasons.js";
import { formatTime } from "../../api/time.js";
import type { Observation } from "../../cluster/observation.js";
import type { Progress } from "../../plan/proposal.js";
import { isCanary } from "../../revision/running.js";
import { sidecarFailure } from "../facts/diagnosis.js";
import type { Member } from "../facts/member.js";
import { ownVoters } from "../facts/roles.js";
import { isOverdueButKept, describeStall, timeLeftToJoin } from "./deadline.js";

/** How long a responding learner's lag may fail to shrink before status reports a stall. */
export const STALL_MS = 8000;

function describeStage({ members }: Observation, { etcdMember, answer, probe, pod, clocks }: Member): [Reason, string] {
  if (!etcdMember) return ["Registering", "is added as a learner once its Pod is scheduled"];
  if (answer)
    return [
      "Syncing",
      clocks.isCaughtUp ? "has caught up" : `has applied ${answer.appliedIndex} of ${clocks.leaderIndex} entries`,
    ];
  if (!probe?.snapshot) {
    return [
      "Registering",
      `is a learner, and its Pod is ${pod?.event?.reason === "Pulling" ? "pulling the image" : "starting"}`,
    ];
  }
  const size = mebibytes(Math.max(...members.map((member) => member.answer?.dbSize ?? 0)));
  const { receivedBytes } = probe.snapshot;
  return [
    "Syncing",
    `is receiving a snapshot of ${size}${receivedBytes === undefined ? "" : `, ${mebibytes(receivedBytes)} so far`}`,
  ];
}

/** What a user can do about an unschedulable joiner. */
function remedyForNoRoom(observed: Observation, isTrial: boolean): string {
  const { cluster, replicas, storedState } = observed;
  const isExtra = ownVoters(observed).length >= replicas;
  if (!isExtra) return " Add a node, or lower spec.replicas.";
  const surge =
    replicas > 1 ? ", or set spec.rollout.surge to Never, so that a member leaves before its successor joins" : "";
  const canary = isTrial ? " To skip only the canary, set spec.rollout.canary.enabled to false." : "";
  const cancel = storedState.replacing
    ? ` To keep ${storedState.replacing} instead, run: ${requestCommand(cluster, "replace")}`
    : "";
  return ` Add a node${surge}.${canary}${cancel}`;
}

function describeKept({ cluster, storedState }: Observation, { name }: Member, deadline: string): string {
  return (
    `${storedState.failedJoin?.attempts} earlier attempts each used up a volume, so ${name} keeps its PVC and only its Pod is recreated. ` +
    `The join resumes as soon as the cause is fixed. ${deadline} ` +
    `To retry on a new volume now, run: ${requestCommand(cluster, "replace", name)}`
  );
}

function describeNextStep(observed: Observation, joiner: Member): string {
  const left = timeLeftToJoin(observed, joiner);
  const isTrial = isCanary(observed, joiner);
  if (left < Infinity) {
    const deadline = `Without progress, ${isTrial ? "the rollout is rolled back" : "it is rolled back and tried again"} at ${formatTime(observed.now + left)}.`;
    return isOverdueButKept(observed, joiner) ? describeKept(observed, joiner, deadline) : deadline;
  }
  const remedy = joiner.clocks.cause?.reason === "Unschedulable" ? remedyForNoRoom(observed, isTrial) : "";
  return `It waits for a node and a volume, with no deadline.${remedy}`;
}

/** The status of a join: the member, the cause of any delay, and what happens next and when. */
export function joinProgress(observed: Observation, joiner: Member): Progress {
  const { clocks, name } = joiner;
  if (clocks.leaderIndex === undefined && !clocks.cause) {
    return {
      topic: "Join",
      reason: "CannotObserve",
      member: name,
      message: `${name} waits until the operator can reach the leader.`,
    };
  }
  const isStalled = joiner.answer && !clocks.isCaughtUp && clocks.stalledFor > STALL_MS;
  const other = joiner.answer && sidecarFailure(joiner.pod);
  const cause = clocks.cause ?? other ?? (isStalled ? describeStall(joiner) : undefined);
  const [reason, message] = cause
    ? [cause.reason, `cannot join: ${cause.message.replace(/\.$/, "")}`]
    : describeStage(observed, joiner);
  return { topic: "Join", reason, member: name, message: `${name} ${message}. ${describeNextStep(observed, joiner)}` };
}
