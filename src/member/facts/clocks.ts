import { LABELS } from "../../api/names.js";
import type { Cause } from "./diagnosis.js";
import { livePod, type MemberFacts } from "./facts.js";
import { isOurs } from "./owner.js";

/** How long things have been as they are, in milliseconds. Kept in memory: a restart only makes quorate wait longer. */
export interface Clocks {
  revision?: string;
  /** The furthest that it has come, and how long it has come no further. */
  stage: number;
  leastLag: number;
  stalledFor: number;
  appliedIndex?: number;
  /** The last revision of its data that was seen. */
  storedRevision?: number;
  /** The last size of its database's file that was seen. */
  dbSize?: number;
  leaderIndex?: number;
  isCaughtUp: boolean;
  /** Time without being both caught up and connected. */
  laggingFor: number;
  connectedFor?: number;
  /** Whether, in that time, the leader was seen to have dialled it. */
  isReachedByLeader?: boolean;
  drainedFor?: number;
  /** Time in which another container of its Pod has not been ready. */
  heldUpFor?: number;
  isDead: boolean;
  deadFor: number;
  /** Outlives the Pod that showed it, so that status does not forget it between two tries. */
  cause?: Cause;
  /** Its last OOM kill, while that is recent and its memory limit is the same. It outlives the Pod too. */
  oomKill?: { at: number; limit?: string };
  /** Time in which its cluster has had no quorum. */
  withoutQuorumFor?: number;
  /** The pull Secrets as they were when this Pod's pull failed. */
  pullSecrets?: { podUID: string; digest: string };
}

export interface Tick {
  now: number;
  /** The time since the last pass, or 0 if the cluster was paused or stopped. */
  elapsed: number;
  /** The same, or 0 unless both passes saw a quorum. */
  elapsedWithQuorum: number;
  hasQuorum: boolean;
  leaderID?: string;
  leaderIndex?: number;
  revision?: string;
  isWaiting?: boolean;
  isDefragmenting?: boolean;
  cause?: Cause;
  pullSecrets?: string;
}

/** A learner this few entries behind is caught up. */
const CLOSE_LAG = 100;
/** Causes that show only between two runs of a container. */
const FLEETING = ["ImagePullFailed", "MemberCrashing", "VolumeFull", "PeerUnreachable", "PeerTLSRejected"];
/** A process that has loaded for this long is not about to crash as it did before. */
const RUNS_ON_MS = 3000;
/** How long an OOM kill may explain why a member is down. It is longer than the kubelet's longest back-off. */
const OOM_KILL_MS = 600_000;
export const NEW_CLOCKS: Clocks = {
  stage: 0,
  leastLag: Infinity,
  stalledFor: 0,
  isCaughtUp: false,
  laggingFor: 0,
  isDead: false,
  deadFor: 0,
};

export const isReceivingSnapshot = ({ probe }: MemberFacts): boolean => probe?.snapshot !== undefined;

/** Its process runs and has not passed its startup probe. */
export function isLoading(member: MemberFacts): boolean {
  const container = livePod(member)?.container;
  return member.hasStarted && container?.runningSince !== undefined && !container.started && !member.answer;
}

function stageOf(member: MemberFacts): number {
  const pod = livePod(member);
  const hasRun = pod?.container.runningSince ?? pod?.container.exit;
  const milestones = [member.etcdMember, member.claim?.phase === "Bound", pod?.node, hasRun, member.answer];
  return milestones.findLastIndex(Boolean) + 1;
}

/** Whether nothing speaks for it: it serves no read and is not on its way to, and either the leader or it is stuck. */
function isDead(member: MemberFacts, last: Clocks): boolean {
  if (!member.etcdMember || member.isHealthy || member.isConnected === undefined) return false;
  if (!isOurs(member)) return !member.isConnected;
  if (member.probe?.kind === "Refusal" || isLoading(member) || isReceivingSnapshot(member)) return false;
  // With a hung disk a member still answers and keeps its connections, but applies nothing.
  if (member.answer && member.isVoter) return member.answer.appliedIndex === last.appliedIndex;
  return !member.isConnected;
}

function death(member: MemberFacts, last: Clocks, tick: Tick): Pick<Clocks, "isDead" | "deadFor"> {
  const dead = tick.hasQuorum && !tick.isDefragmenting && isDead(member, last);
  const isCatchingUp = (member.answer?.appliedIndex ?? 0) > (last.appliedIndex ?? Infinity);
  const isWell = member.isHealthy || isCatchingUp || (!isOurs(member) && member.isConnected === true);
  // A crash loop looks like loading now and then, so doubt stops the clock and only recovery resets it.
  return { isDead: dead, deadFor: isWell ? 0 : last.deadFor + (dead && last.isDead ? tick.elapsedWithQuorum : 0) };
}

const judgedTime = (member: MemberFacts, tick: Tick): number =>
  member.isConnected === undefined ? 0 : tick.elapsedWithQuorum;

function headway(member: MemberFacts, last: Clocks, tick: Tick): Pick<Clocks, "stage" | "leastLag" | "stalledFor"> {
  // Neither a member that waits for its turn to join, nor a canary on trial, is meant to get any further.
  if (member.isHealthy || tick.isWaiting) return { stage: 0, leastLag: Infinity, stalledFor: 0 };
  const lag = Math.max(0, (tick.leaderIndex ?? Infinity) - (member.answer?.appliedIndex ?? -Infinity));
  const isPulling = member.pod?.event?.reason === "Pulling" && !last.cause;
  const stage = stageOf(member);
  const hasMoved = stage > last.stage || lag < last.leastLag || isPulling || isReceivingSnapshot(member);
  // A join that the operator cannot judge, for want of the leader's report, does not run out of time.
  const elapsed = member.isVoter ? tick.elapsed : judgedTime(member, tick);
  return {
    stage: Math.max(stage, last.stage),
    leastLag: Math.min(lag, last.leastLag),
    stalledFor: hasMoved ? 0 : last.stalledFor + elapsed,
  };
}

function lag(member: MemberFacts, last: Clocks, tick: Tick): Pick<Clocks, "isCaughtUp" | "laggingFor"> {
  // Under heavy writes the two readings are never close, so reaching where the leader was a pass ago counts too.
  const goal = Math.min((tick.leaderIndex ?? Infinity) - CLOSE_LAG, last.leaderIndex ?? Infinity);
  const isCaughtUp = (member.answer?.appliedIndex ?? -Infinity) >= goal;
  return { isCaughtUp, laggingFor: isCaughtUp && member.isConnected ? 0 : last.laggingFor + judgedTime(member, tick) };
}

function causeOf(member: MemberFacts, last: Clocks, tick: Tick): Cause | undefined {
  const runsOn = isLoading(member) && tick.now - (member.pod?.container.runningSince ?? tick.now) > RUNS_ON_MS;
  const isPast = member.answer !== undefined || isReceivingSnapshot(member) || runsOn || stageOf(member) > last.stage;
  return tick.cause ?? (!isPast && FLEETING.includes(last.cause?.reason ?? "") ? last.cause : undefined);
}

function recentOOMKill({ pod }: MemberFacts, previous: Clocks | undefined, { now }: Tick): Clocks["oomKill"] {
  const at = pod?.container.oomKilledAt;
  const kill = at === undefined ? previous?.oomKill : { at, limit: pod?.memoryLimit };
  return kill && now - kill.at < OOM_KILL_MS && (!pod || pod.memoryLimit === kill.limit) ? kill : undefined;
}

function pullSecretsOf({ pod }: MemberFacts, last: Clocks, tick: Tick): Clocks["pullSecrets"] {
  if (pod && last.pullSecrets?.podUID === pod.uid) return last.pullSecrets;
  return pod && tick.pullSecrets && tick.cause ? { podUID: pod.uid, digest: tick.pullSecrets } : undefined;
}

function spell(holds: boolean | undefined, sofar: number | undefined, elapsed: number): number | undefined {
  if (!holds) return undefined;
  return sofar === undefined ? 0 : sofar + elapsed;
}

function connection(member: MemberFacts, last: Clocks, tick: Tick): Pick<Clocks, "connectedFor" | "isReachedByLeader"> {
  const { isConnected, answer } = member;
  return {
    connectedFor: spell(isConnected, last.connectedFor, tick.elapsedWithQuorum),
    isReachedByLeader:
      isConnected && (last.isReachedByLeader === true || answer?.inboundPeers?.includes(tick.leaderID ?? "")),
  };
}

function lastSeen({ answer, probe }: MemberFacts, previous?: Clocks): Pick<Clocks, "storedRevision" | "dbSize"> {
  return {
    storedRevision: answer?.revision ?? probe?.storedRevision ?? previous?.storedRevision,
    dbSize: answer?.dbSize ?? previous?.dbSize,
  };
}

/** A member's clocks, one pass later. They start afresh on another revision. */
export function advanceClocks(member: MemberFacts, previous: Clocks | undefined, tick: Tick): Clocks {
  const isFresh = !previous || previous.revision !== tick.revision;
  const [last, now] = isFresh ? [NEW_CLOCKS, { ...tick, elapsed: 0, elapsedWithQuorum: 0 }] : [previous, tick];
  const isDrained = member.isHealthy && member.pod?.labels[LABELS.serving] === undefined;
  return {
    revision: tick.revision,
    appliedIndex: member.answer?.appliedIndex,
    leaderIndex: tick.leaderIndex,
    ...lastSeen(member, previous),
    ...headway(member, last, now),
    ...lag(member, last, now),
    ...death(member, last, now),
    ...connection(member, last, now),
    drainedFor: spell(isDrained, last.drainedFor, now.elapsed),
    heldUpFor: spell(livePod(member)?.otherContainer !== undefined, last.heldUpFor, now.elapsed),
    withoutQuorumFor: spell(!tick.hasQuorum, last.withoutQuorumFor, now.elapsed),
    oomKill: recentOOMKill(member, previous, tick),
    cause: causeOf(member, last, now),
    pullSecrets: pullSecretsOf(member, last, now),
  };
}
