/** The cutover: the leadership and the Service move to quorate's members, and the source's leave one at a time. */
import { LABELS, memberName, requestCommand } from "../../api/names.js";
import type { Reason } from "../../api/reasons.js";
import type { Observation } from "../../cluster/observation.js";
import { isSettled } from "../../member/facts/fitness.js";
import type { Member } from "../../member/facts/member.js";
import { isSource } from "../../member/facts/owner.js";
import { best } from "../../member/facts/ranking.js";
import { ownVoters } from "../../member/facts/roles.js";
import { sourceVoters } from "../../member/facts/source-voters.js";
import { handOver, chooseNextLeader } from "../../member/leadership.js";
import { deadTooLong } from "../../member/repair.js";
import { missingVoterCount } from "../../member/scale.js";
import type { Intent } from "../../plan/intent.js";
import type { Progress } from "../../plan/proposal.js";
import type { SafeStep } from "../../plan/step.js";
import { cutoverProblems } from "./check-cutover.js";
import type { StatefulSet } from "./facts.js";
import { isSwitched, statefulSetOrdinal } from "./source-members.js";

/** How long kube-proxy gets to start routing new connections to the Service's new Pods. */
const SWITCH_MS = 2000;
/** A member that a person was asked to stop counts as stopped after it has been dead for this long. */
const STOPPED_MS = 3000;

export const adoptionProgress = (message: string, reason: Reason = "CuttingOver"): Progress => ({
  topic: "Adoption",
  reason,
  message,
});
export const cutoverWait = (message: string, step?: SafeStep): Intent => ({
  kind: "Wait",
  progress: adoptionProgress(message),
  step,
});
export const sourceMembers = ({ members }: Observation): Member[] => members.filter(isSource);

export function awaitingCutoverProgress(observed: Observation): Progress {
  const problems = cutoverProblems(observed);
  if (problems.length > 0)
    return adoptionProgress(`The cutover cannot continue, because ${problems.join("; ")}.`, "SourceUnfit");
  const command = requestCommand(observed.cluster, "cutover", observed.clusterID);
  return adoptionProgress(
    `quorate's members have the data, and the source's members are still the majority. To start the cutover, which removes them, run: ${command}`,
    "AwaitingCutover",
  );
}

/**
 * Stops the StatefulSet's last Pod, and removes its member after the Pod has terminated, unless its preStop hook
 * already did.
 */
export function scaleDown(observed: Observation, { name, start, replicas, running }: StatefulSet): Intent | undefined {
  const pods = sourceMembers(observed).map((member) => ({
    member,
    ordinal: (member.etcdMember && statefulSetOrdinal(name, member.etcdMember)) ?? 0,
  }));
  const last = best(pods, ({ ordinal }) => [ordinal]);
  if (!last) return undefined;
  const { member, ordinal } = last;
  if (ordinal < start + replicas) {
    const progress = adoptionProgress(
      `Scaling the StatefulSet ${name} to ${ordinal - start}, which stops ${member.name}.`,
    );
    return { kind: "StopSourceMember", member, replicas: ordinal - start, progress };
  }
  return member.isHealthy || running.includes(ordinal)
    ? cutoverWait(
        `Waiting for the Pod ${memberName(name, ordinal)} to end. If its StatefulSet waits for another Pod, delete this one.`,
      )
    : { kind: "Remove", member, why: "its Pod has been stopped for good", reason: "CuttingOver" };
}

export const nextToStop = (observed: Observation): Member | undefined =>
  sourceMembers(observed)
    .toSorted((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }))
    .at(-1);

export function removeManuallyStopped(observed: Observation): Intent | undefined {
  const members = sourceMembers(observed);
  const down = members.find(({ isHealthy, isVoter, clocks }) => (isVoter ? !isHealthy : clocks.isDead));
  if (down && down.clocks.deadFor >= STOPPED_MS)
    return { kind: "Remove", member: down, why: "it has been stopped", reason: "CuttingOver" };
  if (down) return cutoverWait(`${down.name} is down, and is about to be removed. Stop no other member yet.`);
  const next = nextToStop(observed);
  return (
    next && cutoverWait(`Stop ${next.name} now, for good, and no other member. Keep its data. quorate then removes it.`)
  );
}

export const isSwitchPending = ({ memory, now }: Observation): boolean =>
  now - (memory.serviceTurnedAt ?? 0) < SWITCH_MS;

function moveLeaderAndClients(observed: Observation): Intent | undefined {
  const { source } = observed;
  const leader = sourceVoters(observed).find(({ isLeader, answer }) => isLeader && answer);
  const to = leader && chooseNextLeader(observed, leader);
  if (to) return cutoverWait(`Moving the leadership from ${leader.name} to ${to.name}.`, handOver(leader, to));
  if (!source?.service) return undefined;
  const { service } = source;
  const message = `Switching the Service ${service.name} to quorate's members.`;
  if (isSwitched(observed, service)) return isSwitchPending(observed) ? cutoverWait(message) : undefined;
  const event = `${message} Its selector was ${JSON.stringify(service.selector)}.`;
  return cutoverWait(message, { kind: "TurnService", service, events: [{ reason: "SourceChanged", message: event }] });
}

const isFitToTakeOver = (voter: Member): boolean =>
  isSettled(voter) && voter.pvc?.deleting === false && voter.pod?.labels[LABELS.serving] !== undefined;

export function planCutover(observed: Observation): Intent | undefined {
  const [dead] = sourceMembers(observed).flatMap((member) => {
    const why = deadTooLong(observed, member);
    return why ? [{ kind: "Remove", member, why, priority: "Repair" } as const] : [];
  });
  if (dead) return dead;
  if (missingVoterCount(observed) > 0 || !ownVoters(observed).every(isFitToTakeOver))
    return cutoverWait("The source's members leave once all of quorate's have joined and serve clients.");
  if (cutoverProblems(observed).length > 0) return { kind: "Wait", progress: awaitingCutoverProgress(observed) };
  const statefulSet = observed.source?.statefulSet;
  return (
    moveLeaderAndClients(observed) ?? (statefulSet ? scaleDown(observed, statefulSet) : removeManuallyStopped(observed))
  );
}
