/** Brings members to the target revision on their own volumes. Replacements are a join and a scale-in. */
import { isLoading } from "../model/clocks.js";
import { livePod, type Member } from "../model/member.js";
import type { Observation } from "../model/observation.js";
import type { Revision } from "../model/revision.js";
import {
  goesByReplacement,
  isDowngrade,
  isOutdated,
  needsCanary,
  podRefusalOf,
  volumeFits,
  votersOf,
} from "../model/roster.js";
import { minorOf } from "../model/version.js";
import { timeOf, type Activity, type Course } from "./course.js";
import { demandOf } from "./demand.js";
import { best } from "./ranking.js";
import { takeOut } from "./take-out.js";
import { mustKeepPod } from "./last-copy.js";

const RAISE_MS = 15_000;

const rolling = (message: string, member?: string): Activity => ({
  topic: "Rollout",
  reason: "RollingOut",
  message,
  member,
});

export const isSettled = (member: Member): boolean => member.isHealthy && livePod(member)?.ready === true;

/** The time that a member on the new revision has left to come back. */
export function timeLeftToReturn({ cluster }: Observation, { clocks }: Member): number {
  const { rollout, repair } = cluster.spec;
  const untilReplaced = clocks.isDead ? repair.unhealthyTimeoutSeconds * 1000 - clocks.deadFor : Infinity;
  return Math.min(rollout.progressDeadlineSeconds * 1000 - clocks.stalledFor, untilReplaced);
}

export function outageOf({ members }: Observation): string {
  const voters = members.filter(({ isVoter }) => isVoter).length;
  return voters <= 2 ? ` With ${voters === 1 ? "one voter" : "two voters"}, a restart is an outage.` : "";
}

function restart(cluster: Observation, member: Member, revision: Revision): Course {
  const activity = rolling(`Restarting ${member.name} on revision ${revision.name}.${outageOf(cluster)}`, member.name);
  return takeOut(cluster, { kind: "Restart", member, revision }, activity);
}

/** An older binary may start on a volume only after etcd has turned that volume's files back. */
function isReadyForOlder(cluster: Observation, { answer, revision }: Member, target: Revision): boolean {
  const minor = minorOf(target.template.version);
  if (minorOf(revision?.template.version ?? "") <= minor) return true;
  if (cluster.clusterMinor === undefined || cluster.clusterMinor > minor) return false;
  return !isDowngrade(cluster) || (answer?.storageMinor ?? Infinity) <= minor;
}

/** A member that is down loses nothing by a restart, and the target may be its cure: more memory, or the old version. */
export function planCure(cluster: Observation): Course | undefined {
  const { target, good } = cluster;
  if (!target || needsCanary(cluster)) return undefined;
  const isCurable = (member: Member): boolean => {
    const isOnAbandoned = ![good?.name, target.name].includes(member.revision?.name) && !isLoading(member);
    const isFailing = member.clocks.cause !== undefined && member.clocks.cause.reason !== "PeerUnreachable";
    if (member.isHealthy || member.foreignData || mustKeepPod(cluster, member)) return false;
    if (podRefusalOf(cluster, member)) return true;
    const ready = livePod(member)?.ready;
    return ready ? isOnAbandoned && !member.answer : ready === false && (isFailing || isOnAbandoned);
  };
  const member = votersOf(cluster)
    .filter(
      (voter) => isOutdated(cluster, voter) && volumeFits(voter, target) && isReadyForOlder(cluster, voter, target),
    )
    .find(isCurable);
  return member && restart(cluster, member, target);
}

function waitFor(cluster: Observation, member: Member): Course {
  const isOnTrial = !member.isHealthy && cluster.target !== cluster.good && !isOutdated(cluster, member);
  const deadline = isOnTrial
    ? ` If it is not by ${timeOf(cluster.now + timeLeftToReturn(cluster, member))}, all is rolled back.`
    : "";
  return { activity: rolling(`Waiting for ${member.name} to be healthy and ready.${deadline}`, member.name) };
}

function planDowngrade(cluster: Observation, target: Revision): Course | undefined {
  const minor = minorOf(target.template.version);
  if (votersOf(cluster).every((member) => isReadyForOlder(cluster, member, target))) return undefined;
  const activity = rolling(`Waiting for etcd to take its cluster version and its files back to 3.${minor}.`);
  const isDue = cluster.ledger.downgrade === minor && (cluster.clusterMinor ?? 0) > minor;
  return { activity, step: isDue ? { kind: "EnableDowngrade", minor } : undefined };
}

/** A downgrade that is no longer wanted would hold the cluster version down for ever, and none lets a member join. */
export function planDowngradeCancel(cluster: Observation): Course | undefined {
  const { ledger, target } = cluster;
  if (ledger.downgrade === undefined || !target) return undefined;
  if (minorOf(target.template.version) <= ledger.downgrade && !demandOf(cluster)) return undefined;
  return { activity: rolling(`Cancelling the downgrade to 3.${ledger.downgrade}.`), step: { kind: "CancelDowngrade" } };
}

/** That takes etcd about 4 s. What holds it down for longer is a downgrade that the ledger does not know of. */
function awaitClusterVersion(voters: Member[]): Course {
  const isOverdue = voters.every(({ clocks }) => (clocks.connectedFor ?? 0) > RAISE_MS);
  const activity = rolling("Waiting for etcd to raise its cluster version.");
  return { activity, step: isOverdue ? { kind: "CancelDowngrade" } : undefined };
}

/** One at a time, only while all are well, and the leader last. */
export function planRollout(cluster: Observation): Course | undefined {
  const { target } = cluster;
  const voters = votersOf(cluster);
  const outdated = voters.filter((member) => isOutdated(cluster, member));
  if (!target || (outdated.length === 0 && cluster.ledger.rollout?.state !== "Rolling")) return undefined;
  const unsettled = voters.find((member) => !isSettled(member));
  if (unsettled) return waitFor(cluster, unsettled);
  const inPlace = needsCanary(cluster) ? [] : outdated.filter((member) => !goesByReplacement(cluster, member));
  const next = best(inPlace, (member) => [!member.isLeader, member.ordinal ?? 0]);
  if (next) return planDowngrade(cluster, target) ?? restart(cluster, next, target);
  return outdated.length > 0 ? undefined : awaitClusterVersion(voters);
}
