/** The problems that the plugin finds by itself. Each check is pure. */
import { formatDuration, formatSize } from "../../api/format.js";
import {
  areSyncsSlow,
  FLAPPING,
  OOM_REPORTED_MS,
  SLOW_PEER_SECONDS,
  SLOW_SYNC_SECONDS,
  slowPeerSeconds,
} from "../../api/health.js";
import { observationsAbove } from "../../api/histogram.js";
import { Spec } from "../../api/spec.js";
import { specTemplate } from "../../api/template.js";
import { exitHistory, measuredMembers, type Facts, type MeasuredMember, type MemberFacts } from "./facts.js";
import { formatLatency, type Finding, type FindingReason } from "./finding.js";

/** The shares of a limit from which it counts as nearly reached. */
const NEARLY = { quota: 0.8, memory: 0.85, cpu: 0.9 };

export type Problem = Omit<Finding, "fix">;

const warning = (reason: FindingReason, members: MemberFacts[], summary: string, evidence: string[]): Problem[] =>
  members.length > 0 ? [{ reason, severity: "Warning", members: names(members), summary, evidence }] : [];
const critical = (problems: Problem[]): Problem[] => problems.map((problem) => ({ ...problem, severity: "Critical" }));
const names = (members: MemberFacts[]): string[] => members.map(({ name }) => name);
const list = (members: MemberFacts[]): string => new Intl.ListFormat("en").format(names(members));
const percent = (part: number, whole: number): string => `${Math.round((100 * part) / whole)}%`;

/** Why a member is known to serve no linearizable read. */
function describeOutage({ name, reading }: MemberFacts): string | undefined {
  switch (reading.kind) {
    case "NotRunning":
      return `${name} does not run: ${reading.cause}.`;
    case "Silent":
      return `${name} runs, but its metrics port does not respond: ${reading.cause}.`;
    case "Measured":
      return reading.servesReads ? undefined : `${name} responds, but reaches no leader that has a quorum.`;
    case "Unread":
      return undefined;
  }
}

function checkQuorum(facts: Facts): Problem[] {
  const voters = facts.members.filter(({ isVoter }) => isVoter);
  const down = voters.filter(describeOutage);
  const evidence = (members: MemberFacts[]): string[] => members.flatMap((member) => describeOutage(member) ?? []);
  const isServing = measuredMembers(facts).some(({ reading }) => reading.servesReads);
  if (!isServing && 2 * down.length >= voters.length)
    return critical(warning("Unavailable", down, "There is no quorum, so etcd refuses writes.", evidence(down)));
  return down.flatMap((member) =>
    warning("MemberUnhealthy", [member], `${member.name} serves no reads.`, [
      ...evidence([member]),
      ...(member.status?.reason === "Restarting" ? ["The operator is restarting it."] : []),
    ]),
  );
}

function checkDisk(member: MeasuredMember): Problem[] {
  const { name, reading, pod } = member;
  const { walSyncs, seconds, stalledWrites, isLeader, servesReads } = reading;
  const period = `in ${Math.round(seconds)} s`;
  if (walSyncs?.count === 0 && stalledWrites > 0 && servesReads)
    return warning("Stalled", [member], `${name} applies no writes.`, [
      `${stalledWrites} writes waited, and it finished no sync of its log ${period}.`,
    ]);
  if (!walSyncs || !areSyncsSlow(walSyncs, seconds)) return [];
  const slow = observationsAbove(walSyncs, SLOW_SYNC_SECONDS).count;
  return warning("SlowDisk", [member], `${name} has a slow disk${pod?.node ? `, on ${pod.node}` : ""}.`, [
    `${slow} of its ${walSyncs.count} log syncs ${period} took over ${formatLatency(SLOW_SYNC_SECONDS)}. The mean was ${formatLatency(walSyncs.sum / walSyncs.count)}.`,
    isLeader
      ? "It is the leader, so every write waits for it."
      : "It is not the leader, so mainly its own clients wait.",
  ]);
}

/** Reads also wait for a slow disk, so they point to the network only if no disk is slow. */
function checkPeers(facts: Facts, hasSlowDisk: boolean): Problem[] {
  const members = measuredMembers(facts);
  const spec = Spec.safeParse(facts.cluster.spec).data;
  const limit = slowPeerSeconds(spec ? [specTemplate(spec)] : []);
  // Where all members are far apart, a follower's read takes two long round trips.
  const readLimit = limit > SLOW_PEER_SECONDS ? 2 * limit : limit;
  const peerName = (id: string): string => members.find(({ reading }) => reading.memberID === id)?.name ?? id;
  // No write waits for a learner, and a standby is meant to be far away.
  const learnerIDs = facts.members.flatMap(({ isVoter, status }) => (isVoter ? [] : (status?.id ?? [])));
  const describe = ({ name, reading: { peerSeconds, quorumSeconds = 0 } }: MeasuredMember): string[] => [
    ...Object.entries(peerSeconds)
      .filter(([id, seconds]) => seconds > limit && !learnerIDs.includes(id))
      .map(
        ([id, seconds]) => `etcd measures a round trip of ${formatLatency(seconds)} from ${name} to ${peerName(id)}.`,
      ),
    ...(quorumSeconds > readLimit && !hasSlowDisk
      ? [`The quickest of several reads on ${name} waited ${formatLatency(quorumSeconds)} for the leader and a quorum.`]
      : []),
  ];
  const slow = members.filter((member) => member.isVoter && describe(member).length > 0);
  return warning("SlowPeer", slow, `The network to the peers is slow for ${list(slow)}.`, slow.flatMap(describe));
}

function checkElections(facts: Facts): Problem[] {
  const winners = facts.members.filter(({ elections }) => elections?.unplanned);
  const total = winners.reduce((sum, { elections }) => sum + (elections?.unplanned ?? 0), 0);
  const witness = measuredMembers(facts).find(({ reading }) => reading.leaderChanges >= FLAPPING.elections);
  const wins = winners.map(({ name, elections }) => `${name} won ${elections?.unplanned}`).join(", ");
  const summary = "The leader keeps changing, and writes pause at each election.";
  if (total >= FLAPPING.elections)
    return warning("LeaderFlapping", winners, summary, [
      `The members' logs show ${total} unplanned elections in ${formatDuration(FLAPPING.ms)}: ${wins}.`,
    ]);
  if (!witness) return [];
  const { leaderChanges, seconds } = witness.reading;
  return warning("LeaderFlapping", [witness], summary, [
    `${witness.name} saw ${leaderChanges} leader changes in ${Math.round(seconds)} s.`,
  ]);
}

function checkExits({ members, now }: Facts): Problem[] {
  const exits = members.flatMap((member) => {
    const { restarts = 0, lastExit } = exitHistory(member);
    const ago = now - Date.parse(lastExit?.time ?? "");
    if (!lastExit || ago > OOM_REPORTED_MS) return [];
    const limit = member.pod?.memoryLimit;
    const isOOM = lastExit.reason === "OOMKilled";
    const memory = limit ? ` Its memory limit is ${formatSize(limit)}.` : " It has no limit, so its node ran out.";
    const exit = `${member.name} exited ${formatDuration(ago)} ago: ${lastExit.reason}, code ${lastExit.code}. Restarts: ${restarts}.`;
    return [{ member, isOOM, evidence: exit + (isOOM && member.pod ? memory : "") }];
  });
  const group = (isOOM: boolean, reason: FindingReason, what: string): Problem[] => {
    const some = exits.filter((exit) => exit.isOOM === isOOM);
    const affected = some.map(({ member }) => member);
    const evidence = some.map((exit) => exit.evidence);
    return warning(reason, affected, `etcd ${what} on ${list(affected)}.`, evidence);
  };
  return [...group(true, "OutOfMemory", "was killed for its memory"), ...group(false, "Restarted", "has exited")];
}

function checkLimits(member: MeasuredMember): Problem[] {
  const { name, pod, reading } = member;
  const { memoryLimit = Infinity, cpuLimit = Infinity } = pod ?? {};
  const { heapBytes = 0, cpuCores } = reading;
  const memory = `It uses ${formatSize(heapBytes)} of ${formatSize(memoryLimit)}, without the cache of its database file.`;
  const cpu = `It used ${cpuCores.toFixed(2)} cores of ${cpuLimit}.`;
  return [
    heapBytes >= NEARLY.memory * memoryLimit &&
      warning("MemoryLow", [member], `${name} is near its memory limit.`, [memory]),
    cpuCores >= NEARLY.cpu * cpuLimit && warning("CPULimited", [member], `${name} is at its CPU limit.`, [cpu]),
  ].flatMap((problems) => problems || []);
}

function checkSpace(facts: Facts): Problem[] {
  const members = measuredMembers(facts);
  const isFull = ({ reading: { dbSizeBytes = 0, quotaBytes = 0 } }: MeasuredMember): boolean =>
    quotaBytes > 0 && dbSizeBytes >= NEARLY.quota * quotaBytes;
  const full = members.filter(isFull);
  const sizes = full.map(
    ({ name, reading: { dbSizeBytes = 0, dbInUseBytes = 0, quotaBytes = 0 } }) =>
      `The file of ${name} has ${formatSize(dbSizeBytes)}, ${percent(dbSizeBytes, quotaBytes)} of its quota of ${formatSize(quotaBytes)}. Data and history take ${formatSize(dbInUseBytes)} of it.`,
  );
  const alarmed = members.filter(({ reading }) => reading.alarm);
  const alarm = alarmed[0]?.reading.alarm;
  if (!alarm) return warning("SpaceLow", full, "The database is near its quota, where etcd refuses writes.", sizes);
  const evidence = [`The health check of ${list(alarmed)} reports the alarm.`, ...sizes];
  return critical(warning("AlarmRaised", alarmed, `etcd has raised ${alarm}, and refuses writes.`, evidence));
}

export function findProblems(facts: Facts): Problem[] {
  if (facts.isStopped) return [];
  const disks = measuredMembers(facts).flatMap(checkDisk);
  return [
    ...checkQuorum(facts),
    ...checkExits(facts),
    ...disks,
    ...checkPeers(facts, disks.length > 0),
    ...checkElections(facts),
    ...checkSpace(facts),
    ...measuredMembers(facts).flatMap(checkLimits),
  ];
}
