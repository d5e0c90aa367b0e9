/** Keeps the database's file small, and gets etcd out of NOSPACE. */
import { parseQuantity } from "../api/quantity.js";
import type { Member } from "../model/member.js";
import type { Observation } from "../model/observation.js";
import { votersOf } from "../model/roster.js";
import { hasAlarm, keepsHistory, mebibytes, runningQuotaOf } from "../model/space.js";
import type { Notice } from "../model/step.js";
import type { Activity, Course } from "./course.js";
import { best } from "./ranking.js";
import { takeOut } from "./take-out.js";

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

function pays(cluster: Observation, member: Member): boolean {
  const { minFreePercent, minFreeSize } = cluster.cluster.spec.maintenance.defragmentation;
  const free = sizeOf(member) - usedBy(member);
  // A file always has a few free pages.
  if (free < Math.max(2 ** 19, (sizeOf(member) * minFreePercent) / 100)) return false;
  return free >= (parseQuantity(String(minFreeSize)) ?? Infinity) && restedFor(cluster, member) > REST_MS;
}

/** etcd counts compacted pages as free only after later writes, which it refuses now. So each compaction earns a try. */
function mayFreeEnough(cluster: Observation, member: Member): boolean {
  const rested = restedFor(cluster, member);
  const isUntried = rested >= cluster.now - (cluster.memory.compacted?.at ?? -Infinity);
  return isUntried || (usedBy(member) <= limitOf(member) && rested > REST_MS);
}

/** A member is blocked while it is defragmented, so all must be well, and the leader comes last. */
function defragment(cluster: Observation, candidates: Member[]): Course | undefined {
  const isWell = cluster.members.every(({ isVoter, isHealthy, entry }) => !entry || (isVoter && isHealthy));
  if (!isWell || !cluster.cluster.spec.maintenance.defragmentation.enabled) return undefined;
  const member = best(candidates.filter(hasRoom), ({ isLeader, ordinal = 0 }) => [!isLeader, ordinal]);
  if (!member) return undefined;
  const what = `${member.name}, whose file of ${mebibytes(sizeOf(member))} held ${mebibytes(usedBy(member))}.`;
  const notices: Notice[] = [{ reason: "Defragmented", message: `Defragmented ${what}`, series: member.name }];
  return takeOut(
    cluster,
    { kind: "Defragment", member, notices },
    { topic: "Maintenance", reason: "Defragmenting", member: member.name, message: `Defragmenting ${member.name}.` },
  );
}

const alarmed = (words: string): Activity => ({
  topic: "Maintenance",
  reason: "AlarmRaised",
  message: `etcd has raised NOSPACE, and refuses writes. ${words}`,
});

function compact({ memory: { compacted }, now, good }: Observation, voters: Member[]): Course | undefined {
  const revision = Math.min(...voters.map(({ answer }) => answer?.revision ?? Infinity));
  const isDone = compacted && (revision <= compacted.revision || now - compacted.at < REST_MS);
  if (isDone || !good || keepsHistory(good.template) || revision === Infinity) return undefined;
  const message = `Compacted all history up to revision ${revision}, because the database had reached its quota.`;
  return {
    activity: alarmed("Compacting its history."),
    step: { kind: "Compact", revision, notices: [{ reason: "Compacted", message, series: "" }] },
  };
}

function adviceOn({ cluster, good }: Observation, member: Member): string {
  const state = `The database of ${member.name} has ${mebibytes(sizeOf(member))}, and its quota is ${mebibytes(runningQuotaOf(member))}.`;
  const hindrances = [
    good && keepsHistory(good.template) ? "Compaction is off." : [],
    cluster.spec.maintenance.defragmentation.enabled ? [] : "Defragmentation is off.",
    hasRoom(member) ? [] : "Its volume has no room for the copy that defragmenting makes.",
  ].flat();
  const remedy = "Raise the quota (spec.maintenance.quota, or spec.storage.size if none is set), or delete keys";
  return [state, ...hindrances, `${remedy}; quorate then clears the alarm.`].join(" ");
}

function planRelief(cluster: Observation): Course {
  const voters = votersOf(cluster);
  const full = voters.filter((voter) => sizeOf(voter) > limitOf(voter));
  const [first] = full;
  if (!first) {
    const notices: Notice[] = [
      { reason: "AlarmCleared", message: "Cleared NOSPACE: every member is below its quota." },
    ];
    return { activity: alarmed("Clearing the alarm."), step: { kind: "ClearAlarm", alarm: "NOSPACE", notices } };
  }
  const hopeful = full.filter((member) => mayFreeEnough(cluster, member));
  // A round of defragmenting that has begun is finished before history is compacted again.
  const isMidRound = hopeful.length > 0 && voters.some((voter) => restedFor(cluster, voter) < REST_MS);
  const course = (isMidRound ? undefined : compact(cluster, voters)) ?? defragment(cluster, hopeful);
  if (course?.activity.reason !== "Defragmenting") return course ?? { activity: alarmed(adviceOn(cluster, first)) };
  return { ...course, activity: { ...course.activity, ...alarmed(course.activity.message) } };
}

export function planSpace(cluster: Observation): Course | undefined {
  if (hasAlarm(cluster, "NOSPACE")) return planRelief(cluster);
  const worthwhile = votersOf(cluster).filter((voter) => pays(cluster, voter));
  return worthwhile.length > 0 ? defragment(cluster, worthwhile) : undefined;
}
