/** Holds a canary as a learner until it has passed its gates and its time has come. */
import type { CanaryRecord } from "../api/ledger.js";
import { GROUP } from "../api/names.js";
import type { Reason } from "../api/reasons.js";
import type { Cause } from "../model/diagnosis.js";
import type { Member } from "../model/member.js";
import type { HashCheck } from "../model/memory.js";
import type { Observation } from "../model/observation.js";
import { zoneOf } from "../model/placement.js";
import { votersOf } from "../model/roster.js";
import { keyOf } from "../model/step.js";
import { minorOf } from "../model/version.js";
import { timeOf, type Activity, type Course } from "./course.js";

/** How long a canary may be behind or cut off. */
const MAX_LAG_MS = 10_000;
/** A hash reads the whole database, so a waiting canary is compared only this often, and again when it is due. */
const HASH_EVERY_MS = 60_000;

function hashCheckOf({ memory }: Observation, canary: Member): HashCheck | undefined {
  return memory.hashCheck?.member === canary.name ? memory.hashCheck : undefined;
}

function restartGate({ ledger }: Observation, { clocks, pod, name }: Member): Cause | undefined {
  const record = ledger.rollout?.canary;
  // A change of membership under a joiner is no fault of the new version.
  const hasCrashed = pod?.container.exit?.words.includes("member count is unequal") === false;
  if (hasCrashed && clocks.cause?.reason === "MemberCrashing") return clocks.cause;
  const hasRestarted =
    record?.member === name && record.podUID === pod?.uid && pod.container.restarts > record.restarts;
  return hasRestarted ? { reason: "MemberCrashing", words: "its container restarted" } : undefined;
}

function lagGate(_: Observation, { state, clocks }: Member): Cause | undefined {
  if (state !== "Canary" || clocks.laggingFor < MAX_LAG_MS) return undefined;
  return (
    clocks.cause ?? { reason: "CatchUpStalled", words: `it has been behind the leader for ${MAX_LAG_MS / 1000} s` }
  );
}

const stalled = (words: string | undefined): Cause | undefined =>
  words ? { reason: "CatchUpStalled", words } : undefined;

function alarmGate(_: Observation, { answer }: Member): Cause | undefined {
  const raised = answer?.alarms.find(({ memberID, alarm }) => memberID === answer.memberID || alarm === "CORRUPT");
  return stalled(raised && `etcd raised the alarm ${raised.alarm}`);
}

function versionGate(_: Observation, { answer, revision }: Member): Cause | undefined {
  const version = revision?.template.version;
  const isOther = answer && version && minorOf(answer.version) !== minorOf(version);
  return stalled(isOther ? `its image holds etcd ${answer.version}, not ${version}` : undefined);
}

function dataGate(cluster: Observation, canary: Member): Cause | undefined {
  const refusal = cluster.memory.refusals[keyOf({ kind: "CompareHashes", member: canary })];
  const isOverdue =
    refusal && cluster.now - refusal.since > cluster.cluster.spec.rollout.progressDeadlineSeconds * 1000;
  return stalled(
    isOverdue ? `its data cannot be compared: ${refusal.words}` : hashCheckOf(cluster, canary)?.difference,
  );
}

const GATES: Record<string, (cluster: Observation, canary: Member) => Cause | undefined> = {
  NoRestart: restartGate,
  SameVersion: versionGate,
  NoAlarm: alarmGate,
  KeepsUp: lagGate,
  SameData: dataGate,
};

export function failedGate(cluster: Observation, canary: Member): { gate: string; cause: Cause } | undefined {
  for (const [gate, check] of Object.entries(GATES)) {
    const cause = check(cluster, canary);
    if (cause) return { gate, cause };
  }
  return undefined;
}

/** When its baking ends. A person's word ends it at once. */
function dueTimeOf({ cluster, ledger }: Observation, record: CanaryRecord): number {
  const { auto, delaySeconds } = cluster.spec.rollout.canary.promotion;
  const approved = ledger.rollout?.approved;
  const byHand = approved?.member === record.member ? Math.max(approved.at, record.since) : Infinity;
  return Math.min(byHand, auto ? record.since + delaySeconds * 1000 : Infinity);
}

export function hasPassed(cluster: Observation, canary: Member, record: CanaryRecord): boolean {
  const check = hashCheckOf(cluster, canary);
  const isVerified = check !== undefined && !check.difference && check.at >= dueTimeOf(cluster, record);
  return isVerified && canary.clocks.laggingFor === 0;
}

/** When the first old member may leave. */
export function scaleDownTimeOf({ cluster, ledger }: Observation): number {
  const passedAt = ledger.rollout?.state === "Rolling" ? ledger.rollout.canary?.passedAt : undefined;
  return (passedAt ?? -Infinity) + cluster.spec.rollout.canary.promotion.scaleDownDelaySeconds * 1000;
}

/** Whether its vote would let one failure take the quorum. */
function wouldWeaken(cluster: Observation, canary: Member): boolean {
  const voters = votersOf(cluster);
  return voters.length === 1 || voters.some(({ pod }) => zoneOf(pod?.node) === zoneOf(canary.pod?.node));
}

function holding(canary: Member, reason: Reason, words: string): Activity {
  const message = `The canary ${canary.name} runs ${canary.revision?.template.version} as a learner. ${words}`;
  return { topic: "Rollout", reason, member: canary.name, message };
}

function bake(cluster: Observation, canary: Member, record: CanaryRecord): Course {
  const { name, namespace } = cluster.cluster;
  const due = dueTimeOf(cluster, record);
  const command = `kubectl -n ${namespace} annotate --overwrite etcd ${name} ${GROUP}/promote=${canary.name}`;
  const activity =
    due === Infinity
      ? holding(canary, "AwaitingPromotion", `It waits for as long as it takes for: ${command}`)
      : holding(canary, "CanaryBaking", `It passes at ${timeOf(due)} if its gates hold.`);
  const last = hashCheckOf(cluster, canary)?.at ?? -Infinity;
  const isHashDue =
    cluster.now >= Math.min(last + HASH_EVERY_MS, last < due ? due : Infinity) && canary.clocks.laggingFor === 0;
  return { activity, step: isHashDue ? { kind: "CompareHashes", member: canary } : undefined };
}

/** What the canary still waits for. Undefined means that it may be promoted. */
export function planCanary(cluster: Observation, canary: Member): Course | undefined {
  const record = cluster.ledger.rollout?.canary;
  if (record && record.passedAt === undefined) return bake(cluster, canary, record);
  const ill = votersOf(cluster).find(({ isHealthy }) => !isHealthy);
  if (ill)
    return {
      activity: holding(
        canary,
        "CanaryBaking",
        `It has passed, and is promoted once ${ill.name} is healthy or replaced.`,
      ),
    };
  const time = scaleDownTimeOf(cluster);
  if (cluster.now >= time || !wouldWeaken(cluster, canary)) return undefined;
  const why = "its vote would let one failure take the quorum";
  return {
    activity: holding(
      canary,
      "CanaryBaking",
      `It has passed. As ${why}, it is promoted at ${timeOf(time)}, when an old member leaves.`,
    ),
  };
}
