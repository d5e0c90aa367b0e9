import { ANNOTATIONS, storedStateName } from "../../api/names.js";
import { fails, holds, type Verdict } from "../../cluster/conditions.js";
import { allows } from "../../cluster/mode.js";
import type { Observation } from "../../cluster/observation.js";
import { quorumOf } from "../../cluster/quorum.js";
import { podRefusalOf } from "../../plan/back-off.js";
import type { Member } from "../facts/member.js";
import { isOurs } from "../facts/owner.js";
import { bestSurvivorOf, isBlind, recoveryOffer } from "../facts/survivors.js";
import { describeUnknown, findingOf } from "../health.js";
import { isRestarting } from "./restarts.js";
import { vanishedVoters } from "./vanished.js";

/** How long members that were woken together may take to elect a leader before that is a failure. */
const WAKE_MS = 60_000;

export const WAKING = "The members are starting on their volumes.";

const votersIn = ({ members }: Observation): Member[] => members.filter(({ isVoter }) => isVoter);

function describeAll(observed: Observation): string {
  const describe = (member: Member): string =>
    isOurs(member) ? `${member.name}: ${findingOf(member).message}.` : describeUnknown(observed, member);
  const vanished = vanishedVoters(observed).map(({ name, message }) => `${name}: ${message}.`);
  return [...votersIn(observed).map(describe), ...vanished].join(" ");
}

export function isWaking(observed: Observation): boolean {
  const { cluster, members, now, clusterID } = observed;
  if (vanishedVoters(observed).length > 0) return false;
  const wasAsleep = ["Stopping", "Stopped", "Starting", undefined].includes(cluster.lastStatus?.reason);
  const isJustStarting = ({ pod, clocks, loss }: Member): boolean =>
    !clocks.cause && !clocks.oomKill && !loss && now - (pod?.createdAt ?? now) < WAKE_MS;
  return wasAsleep && clusterID !== undefined && members.length > 0 && members.every(isJustStarting);
}

function howToPutBack({ cluster, members }: Observation): string {
  const names = members.filter(({ foreignData }) => foreignData).map(({ name }) => name);
  const command = `kubectl -n ${cluster.namespace} annotate pvc ${names.join(" ")} ${ANNOTATIONS.foreignData}-`;
  return names.length > 0 ? ` Once a volume has its own data again, run "${command}".` : "";
}

function withoutData(observed: Observation): Verdict {
  const { name, namespace } = observed.cluster;
  const putBack = howToPutBack(observed);
  if (putBack)
    return fails("ForeignData", `${describeAll(observed)} No client is served, and no volume is deleted.${putBack}`);
  const afresh = `delete the cluster's claims and the ConfigMap ${namespace}/${storedStateName(name)}`;
  return fails(
    "DataLost",
    `No volume holds the data of cluster ${observed.clusterID} any more. Bring the volumes back, or restore a backup in place: kubectl quorate restore ${name} -n ${namespace}, with --latest or --backup=NAME. To start anew from spec.restore, or else empty, ${afresh}.`,
  );
}

/** A recovery can lose writes, so it is offered only once volumes are known to be lost, or the members stay away. */
function wayBackOf(observed: Observation, needed: number): Pick<Verdict, "message" | "survivor"> {
  const sound = votersIn(observed).filter(({ loss }) => !loss);
  const blocked = sound.find(({ isDefragmenting }) => isDefragmenting);
  if (blocked) return { message: `The cluster returns once the defragmentation of ${blocked.name} has ended.` };
  const refused = sound.filter((each) => podRefusalOf(observed, each));
  const restarting = sound.filter((each) => isRestarting(observed, [], each));
  const running = sound.filter(({ pod }) => pod?.container.runningSince);
  const isSound = new Set([...refused, ...restarting, ...running]).size >= needed;
  if (isSound && refused.length > 0)
    return { message: "The data is sound, and the cluster returns once Kubernetes takes its Pods." };
  if (isSound && restarting.length > 0) return { message: "The cluster returns once the restart has ended." };
  const timeout = observed.spec.repair.unhealthyTimeoutSeconds;
  const isOverdue = sound.some(({ clocks }) => (clocks.withoutQuorumFor ?? 0) >= timeout * 1000);
  if (sound.length >= needed && !isOverdue)
    return {
      message: `Enough volumes are left, so the cluster returns by itself when enough members do: fix what keeps them down. If there is no quorum for ${timeout} s, status offers a last resort.`,
    };
  const way =
    sound.length >= needed
      ? "The cluster returns by itself when enough members do. Only if they never will:"
      : "Too few volumes are left for a quorum.";
  return {
    message: `${way} ${recoveryOffer(observed) ?? "restore a backup."}`,
    survivor: bestSurvivorOf(observed)?.name,
  };
}

/** A joiner that never had a Pod has a PVC, and nothing on it. */
function mayHoldData({ claim, loss, hasStarted, isVoter, pod }: Member): boolean {
  return (
    claim !== undefined &&
    !loss &&
    (hasStarted || isVoter || (claim.phase === "Bound" && Boolean(pod ?? claim.memberID)))
  );
}

function withoutQuorum(observed: Observation): Verdict {
  if (!observed.members.some(mayHoldData)) return withoutData(observed);
  // A Pod stays ready for some seconds after its etcd was killed, and while it is short of memory.
  if (isBlind(observed) && !observed.members.some(({ clocks }) => clocks.oomKill)) {
    const message = `The Pods are ready, but the operator cannot see the members, so it changes nothing. ${describeAll(observed)}`;
    return { status: "Unknown", reason: "CannotObserve", message };
  }
  const length = votersIn(observed).length + vanishedVoters(observed).length;
  const standing = `There is no quorum, which needs ${quorumOf(length)} of ${length} voters. ${describeAll(observed)}`;
  const { message, survivor } = wayBackOf(observed, quorumOf(length));
  return {
    ...fails("Unavailable", `${standing} Nothing is removed or deleted.${howToPutBack(observed)} ${message}`),
    survivor,
  };
}

export function availabilityOf(observed: Observation): Verdict {
  if (observed.hasQuorum) return holds("Available", "A linearizable read works.");
  if (!observed.clusterID) return fails("Unavailable", "The first member has not started yet.");
  if (!allows(observed, "ownMajority"))
    return fails(
      "SourceUnreachable",
      `No quorum of the source is in sight, so quorate changes nothing. ${describeAll(observed)}`.trim(),
    );
  if (observed.replicas === 0) return fails("Unavailable", "replicas is 0.");
  const verdict = withoutQuorum(observed);
  const isNoFault = verdict.reason === "Unavailable" && observed.cluster.lastStatus !== undefined && isWaking(observed);
  return isNoFault ? fails("Unavailable", WAKING) : verdict;
}
