/** The cutover: the leadership and the Service move to quorate's members, and the source's leave one at a time. */
import { LABELS, memberName, requestCommand } from "../../api/names.js";
import type { Reason } from "../../api/reasons.js";
import type { Observation } from "../../cluster/observation.js";
import { isSettled } from "../../member/facts/fitness.js";
import type { Member } from "../../member/facts/member.js";
import { isSource } from "../../member/facts/owner.js";
import { best } from "../../member/facts/ranking.js";
import { votersOf } from "../../member/facts/roles.js";
import { sourceVotersOf } from "../../member/facts/source-voters.js";
import { handOver, successorOf } from "../../member/leadership.js";
import { longDead } from "../../member/repair.js";
import { shortfallOf } from "../../member/scale.js";
import type { Intent } from "../../plan/intent.js";
import type { Progress } from "../../plan/proposal.js";
import type { SafeStep } from "../../plan/step.js";
import { cutoverProblemsOf } from "./check-cutover.js";
import type { StatefulSet } from "./facts.js";
import { isTurned, ordinalIn } from "./source-members.js";

/** How long kube-proxy gets to start routing new connections to the Service's new Pods. */
const SWITCH_MS = 2000;
/** A member that a person was asked to stop counts as stopped after it has been dead for this long. */
const STOPPED_MS = 3000;

export const progressOf = (message: string, reason: Reason = "CuttingOver"): Progress => ({
  topic: "Adoption",
  reason,
  message,
});
export const wait = (message: string, step?: SafeStep): Intent => ({
  kind: "Wait",
  progress: progressOf(message),
  step,
});
export const sourceMembersOf = ({ members }: Observation): Member[] => members.filter(isSource);

export function awaitingOf(observed: Observation): Progress {
  const problems = cutoverProblemsOf(observed);
  if (problems.length > 0)
    return progressOf(`The cutover cannot continue, because ${problems.join("; ")}.`, "SourceUnfit");
  const command = requestCommand(observed.cluster, "cutover", observed.clusterID);
  return progressOf(
    `quorate's members have the data, and the source's members are still the majority. To start the cutover, which removes them, run: ${command}`,
    "AwaitingCutover",
  );
}

/**
 * Stops the StatefulSet's last Pod, and removes its member after the Pod has terminated, unless its preStop hook
 * already did.
 */
export function scaleDown(observed: Observation, { name, start, replicas, running }: StatefulSet): Intent | undefined {
  const pods = sourceMembersOf(observed).map((member) => ({
    member,
    ordinal: (member.etcdMember && ordinalIn(name, member.etcdMember)) ?? 0,
  }));
  const last = best(pods, ({ ordinal }) => [ordinal]);
  if (!last) return undefined;
  const { member, ordinal } = last;
  if (ordinal < start + replicas) {
    const progress = progressOf(`Scaling the StatefulSet ${name} to ${ordinal - start}, which stops ${member.name}.`);
    return { kind: "StopSourceMember", member, replicas: ordinal - start, progress };
  }
  return member.isHealthy || running.includes(ordinal)
    ? wait(
        `Waiting for the Pod ${memberName(name, ordinal)} to end. If its StatefulSet waits for another Pod, delete this one.`,
      )
    : { kind: "Remove", member, why: "its Pod has been stopped for good", reason: "CuttingOver" };
}

export const nextToStop = (observed: Observation): Member | undefined =>
  sourceMembersOf(observed)
    .toSorted((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }))
    .at(-1);

export function leaveByHand(observed: Observation): Intent | undefined {
  const members = sourceMembersOf(observed);
  const down = members.find(({ isHealthy, isVoter, clocks }) => (isVoter ? !isHealthy : clocks.isDead));
  if (down && down.clocks.deadFor >= STOPPED_MS)
    return { kind: "Remove", member: down, why: "it has been stopped", reason: "CuttingOver" };
  if (down) return wait(`${down.name} is down, and is about to be removed. Stop no other member yet.`);
  const next = nextToStop(observed);
  return next && wait(`Stop ${next.name} now, for good, and no other member. Keep its data. quorate then removes it.`);
}

export const isSwitchPending = ({ memory, now }: Observation): boolean =>
  now - (memory.serviceTurnedAt ?? 0) < SWITCH_MS;

function moveLeaderAndClients(observed: Observation): Intent | undefined {
  const { source } = observed;
  const leader = sourceVotersOf(observed).find(({ isLeader, answer }) => isLeader && answer);
  const to = leader && successorOf(observed, leader);
  if (to) return wait(`Moving the leadership from ${leader.name} to ${to.name}.`, handOver(leader, to));
  if (!source?.service) return undefined;
  const { service } = source;
  const message = `Switching the Service ${service.name} to quorate's members.`;
  if (isTurned(observed, service)) return isSwitchPending(observed) ? wait(message) : undefined;
  const event = `${message} Its selector was ${JSON.stringify(service.selector)}.`;
  return wait(message, { kind: "TurnService", service, events: [{ reason: "SourceChanged", message: event }] });
}

const isFitToTakeOver = (voter: Member): boolean =>
  isSettled(voter) && voter.claim?.deleting === false && voter.pod?.labels[LABELS.serving] !== undefined;

export function planCutover(observed: Observation): Intent | undefined {
  const [dead] = sourceMembersOf(observed).flatMap((member) => {
    const why = longDead(observed, member);
    return why ? [{ kind: "Remove", member, why, priority: "Repair" } as const] : [];
  });
  if (dead) return dead;
  if (shortfallOf(observed) > 0 || !votersOf(observed).every(isFitToTakeOver))
    return wait("The source's members leave once all of quorate's have joined and serve clients.");
  if (cutoverProblemsOf(observed).length > 0) return { kind: "Wait", progress: awaitingOf(observed) };
  const statefulSet = observed.source?.statefulSet;
  return moveLeaderAndClients(observed) ?? (statefulSet ? scaleDown(observed, statefulSet) : leaveByHand(observed));
}
