/** Keeps the database's file small, and gets etcd out of NOSPACE. */
import { mebibytes } from "../../api/format.js";
import { parseQuantity } from "../../api/quantity.js";
import type { Observation } from "../../cluster/observation.js";
import { hasAlarm } from "../../member/facts/alarms.js";
import { isSettled } from "../../member/facts/fitness.js";
import type { Member } from "../../member/facts/member.js";
import { newestFollower } from "../../member/facts/ranking.js";
import { votersOf } from "../../member/facts/roles.js";
import { isOverdueButKept } from "../../member/join/deadline.js";
import type { Intent } from "../../plan/intent.js";
import type { Progress } from "../../plan/proposal.js";
import type { ClusterEvent } from "../../plan/step.js";
import { keepsHistory, runningQuotaOf } from "../../revision/quota.js";
import { describeFailure, isBackingOff } from "./failures.js";

/** The alarm is cleared only below this share of the quota, or the next writes would raise it again. */
const CLEAR_BELOW = 0.9;
/** Neither compacting nor defragmenting is done again sooner, whatever came of it. */
const REST_MS = 20_000;
const MOST_LOG_BYTES = 512 * 2 ** 20;

const sizeOf = ({ answer }: Member): number => answer?.dbSize ?? 0;
const usedBy = ({ answer }: Member): number => answer?.dbSizeInUse ?? 0;
const limitOf = (member: Member): number => runningQuotaOf(member) * CLEAR_BELOW;

/** Defragmenting writes a copy beside the file. Nothing tells us a volume's free space, so the log's share is estimated. */
function hasRoom(member: Member): boolean {
  const volume = member.claim?.capacity ?? member.claim?.size ?? 0;
  return sizeOf(member) + usedBy(member) + Math.min(volume / 4, MOST_LOG_BYTES) <= volume;
}

function restedFor({ memory, now }: Observation, { name }: Member): number {
  return now - (memory.defragmentedAt[name] ?? -Infinity);
}

function pays(observed: Observation, member: Member): boolean {
  const { minFreePercent, minFreeSize } = observed.spec.maintenance.defragmentation;
  const free = sizeOf(member) - usedBy(member);
  // A file always has a few free pages.
  if (free < Math.max(2 ** 19, (sizeOf(member) * minFreePercent) / 100)) return false;
  return free >= (parseQuantity(String(minFreeSize)) ?? Infinity) && restedFor(observed, member) > REST_MS;
}

/** etcd counts compacted pages as free only after later writes, which it refuses now. So each compaction earns a try. */
function mayFreeEnough(observed: Observation, member: Member): boolean {
  const rested = restedFor(observed, member);
  const isUntried = rested >= observed.now - (observed.memory.compacted?.at ?? -Infinity);
  return isUntried || (usedBy(member) <= limitOf(member) && rested > REST_MS);
}

/** A learner that the leader has no connection to is sent no snapshot, so it is in nobody's way. */
const isWell = ({ etcdMember, isVoter, isHealthy, isConnected }: Member): boolean =>
  !etcdMember || (isVoter ? isHealthy : isConnected === false);

/** A member is blocked while it is defragmented, so all must be well, and the leader comes last. */
function defragment(observed: Observation, candidates: Member[]): Extract<Intent, { kind: "Defragment" }> | undefined {
  const isInTheWay = (member: Member): boolean =>
    !isWell(member) && (member.isVoter || !isOverdueButKept(observed, member));
  if (observed.members.some(isInTheWay) || !observed.spec.maintenance.defragmentation.enabled) return undefined;
  const due = candidates.filter((each) => hasRoom(each) && !isBackingOff(observed, each));
  const member = newestFollower(due);
  if (!member) return undefined;
  const what = `${member.name}, whose file of ${mebibytes(sizeOf(member))} held ${mebibytes(usedBy(member))}.`;
  return {
    kind: "Defragment",
    member,
    events: [{ reason: "Defragmented", message: `Defragmented ${what}`, series: member.name }],
    progress: {
      topic: "Maintenance",
      reason: "Defragmenting",
      member: member.name,
      message: `Defragmenting ${member.name}.`,
    },
  };
}

const alarmed = (message: string): Progress => ({
  topic: "Maintenance",
  reason: "AlarmRaised",
  message: `etcd has raised NOSPACE, and refuses writes. ${message}`,
});

function compact({ memory: { compacted }, now, current }: Observation, voters: Member[]): Intent | undefined {
  const revision = Math.min(...voters.map(({ answer }) => answer?.revision ?? Infinity));
  // A restored cluster can be at a lower revision than the one that was compacted.
  const isDone = compacted && (revision === compacted.revision || now - compacted.at < REST_MS);
  if (isDone || !current || keepsHistory(current.template) || revision === Infinity) return undefined;
  const message = `Compacted all history up to revision ${revision}, because the database had reached its quota.`;
  return {
    kind: "Wait",
    priority: "Urgent",
    progress: alarmed("Compacting its history."),
    step: { kind: "Compact", revision, events: [{ reason: "Compacted", message, series: "" }] },
  };
}

export const describeSpace = (member: Member): string =>
  `The database of ${member.name} has ${mebibytes(sizeOf(member))}, and its quota is ${mebibytes(runningQuotaOf(member))}.`;

/** The failed defragmentations of those members that still need one. */
export function defragmentFailures(observed: Observation): string[] {
  if (!observed.spec.maintenance.defragmentation.enabled) return [];
  const needy = votersOf(observed).filter((voter) => hasAlarm(observed, "NOSPACE") || pays(observed, voter));
  return needy.flatMap((voter) => describeFailure(observed, voter) ?? []);
}

function adviceOn(observed: Observation, member: Member): string {
  const { cluster, current } = observed;
  const hindrances = [
    current && keepsHistory(current.template) ? "Compaction is off." : [],
    cluster.spec.maintenance.defragmentation.enabled ? [] : "Defragmentation is off.",
    hasRoom(member) ? [] : "Its volume has no room for the copy that defragmenting makes.",
    defragmentFailures(observed),
  ].flat();
  const remedy = "Raise the quota (spec.maintenance.quota, or spec.storage.size if none is set), or delete keys";
  return [describeSpace(member), ...hindrances, `${remedy}; quorate then clears the alarm.`].join(" ");
}

function planRelief(observed: Observation): Intent {
  const voters = votersOf(observed);
  const full = voters.filter((voter) => sizeOf(voter) > limitOf(voter));
  const [first] = full;
  if (!first) {
    const events: ClusterEvent[] = [
      { reason: "AlarmCleared", message: "Cleared NOSPACE: every member is below its quota." },
    ];
    return {
      kind: "Wait",
      priority: "Urgent",
      progress: alarmed("Clearing the alarm."),
      step: { kind: "ClearAlarm", alarm: "NOSPACE", events },
    };
  }
  const hopeful = full.filter((member) => mayFreeEnough(observed, member));
  // A round of defragmenting that has begun is finished before history is compacted again.
  const isMidRound = hopeful.length > 0 && voters.some((voter) => restedFor(observed, voter) < REST_MS);
  const compaction = isMidRound ? undefined : compact(observed, voters);
  if (compaction) return compaction;
  const intent = defragment(observed, hopeful);
  if (!intent) return { kind: "Wait", progress: alarmed(adviceOn(observed, first)) };
  const progress = { ...intent.progress, ...alarmed(intent.progress.message) };
  return { ...intent, priority: "Urgent", acceptsOutage: true, progress };
}

export function planSpace(observed: Observation): Intent | undefined {
  if (hasAlarm(observed, "NOSPACE")) return planRelief(observed);
  const voters = votersOf(observed);
  const worthwhile = voters.filter((voter) => pays(observed, voter));
  // This can wait for a rollout, and for any member to be ready.
  const isAtRest =
    worthwhile.length > 0 && voters.every(isSettled) && observed.storedState.rollout?.state !== "Rolling";
  return isAtRest ? defragment(observed, worthwhile) : undefined;
}
