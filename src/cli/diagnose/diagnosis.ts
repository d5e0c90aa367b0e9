/** Joins what the plugin found with what the operator reports. It is pure, and its result is the output of `-o json`. */
import { quantile, type Histogram } from "../../api/histogram.js";
import type { Condition, MemberStatus } from "../../api/status.js";
import { findCondition, isPaused, parseStatus } from "../context.js";
import { distinctProblems } from "../screen.js";
import { findProblems, type Problem } from "./checks.js";
import type { Elections } from "./elections.js";
import { exitHistory, measuredMembers, type Facts, type MemberFacts } from "./facts.js";
import type { Finding } from "./finding.js";
import { suggestFix } from "./fixes.js";
import type { Measurement } from "./measure.js";

export interface Latency {
  count: number;
  meanSeconds?: number;
  /** The upper bound of the histogram's bucket. It is missing beyond the last bucket. */
  p99Seconds?: number;
}

export interface MemberReport extends Pick<MemberStatus, "name" | "role" | "node" | "restarts" | "lastExit"> {
  state: MemberFacts["reading"]["kind"];
  windowSeconds?: number;
  walSyncs?: Latency;
  backendCommits?: Latency;
  peerRoundTripSeconds?: number;
  elections?: Elections;
  memoryBytes?: number;
  memoryLimitBytes?: number;
  cpuCores?: number;
  dbSizeBytes?: number;
  dbInUseBytes?: number;
  quotaBytes?: number;
}

export interface Diagnosis {
  namespace: string;
  name: string;
  /** `Unknown`: nothing was found, but not everything could be read. */
  result: "ProblemsFound" | "NoProblemFound" | "Unknown" | "Stopped";
  findings: Finding[];
  unread: string[];
  notes: string[];
  members: MemberReport[];
}

const CRITICAL = ["Unavailable", "DataLost", "AlarmRaised", "DataDiffers", "QuotaExceeded"];
/** Reasons that say nothing new beside another finding. */
const PART_OF: Partial<Record<string, string>> = { SpaceLow: "AlarmRaised", QuotaExceeded: "AlarmRaised" };

function summarizeLatency(histogram: Histogram | undefined): Latency | undefined {
  if (!histogram?.count) return histogram && { count: 0 };
  const p99 = quantile(histogram, 0.99);
  const { count, sum } = histogram;
  return { count, meanSeconds: sum / count, p99Seconds: p99 === Infinity ? undefined : p99 };
}

function reportMeasurement(reading: Measurement): Partial<MemberReport> {
  const { isLeader, isLearner, cpuCores, dbSizeBytes, dbInUseBytes, quotaBytes } = reading;
  const follower = isLearner ? "learner" : "follower";
  return {
    role: isLeader ? "leader" : follower,
    windowSeconds: reading.seconds,
    walSyncs: summarizeLatency(reading.walSyncs),
    backendCommits: summarizeLatency(reading.backendCommits),
    peerRoundTripSeconds: reading.quorumSeconds,
    memoryBytes: reading.heapBytes,
    ...{ cpuCores, dbSizeBytes, dbInUseBytes, quotaBytes },
  };
}

function reportMember(member: MemberFacts): MemberReport {
  const { name, reading, pod, status, elections } = member;
  return {
    name,
    state: reading.kind,
    node: pod?.node ?? status?.node,
    dbSizeBytes: status?.dbSizeBytes,
    ...(reading.kind === "Measured" && reportMeasurement(reading)),
    elections,
    memoryLimitBytes: pod?.memoryLimit,
    ...exitHistory(member),
  };
}

/** A condition becomes evidence for the plugin's own finding of the same kind, or else a finding of its own. */
function addCondition(problems: Problem[], { type, reason, message }: Condition, { members }: Facts): Problem[] {
  const evidence = `The operator's condition ${type} says: ${message}`;
  const words = message.split(/[^-\w]+/);
  const named = members.map(({ name }) => name).filter((name) => words.includes(name));
  const alike = problems.filter((problem) => problem.reason === reason || problem.reason === PART_OF[reason]);
  const same = alike.find((problem) => problem.members.some((name) => named.includes(name))) ?? alike[0];
  if (same) return problems.map((each) => (each === same ? { ...each, evidence: [...each.evidence, evidence] } : each));
  const problem: Problem = {
    reason,
    severity: CRITICAL.includes(reason) ? "Critical" : "Warning",
    members: named.sort((a, b) => words.indexOf(a) - words.indexOf(b)),
    summary: message.replace(/(?<=\.) [A-Za-z].*/s, ""),
    evidence: [evidence],
  };
  return [...problems, problem];
}

function checkOperator({ cluster, abandonedLease }: Facts): Problem[] {
  const evidence = [
    ...(abandonedLease ? [`Nobody renews its Lease, ${abandonedLease}.`] : []),
    ...(parseStatus(cluster) ? [] : ["It has written no status for this cluster."]),
  ];
  const summary = "No operator seems to act on this cluster.";
  return evidence.length > 0 ? [{ reason: "OperatorDown", severity: "Warning", members: [], summary, evidence }] : [];
}

function listNotes(facts: Facts, own: Problem[]): string[] {
  const { cluster } = facts;
  const idle = measuredMembers(facts).filter(({ reading }) => reading.walSyncs?.count === 0);
  const remote = facts.members.filter(({ status }) => status?.state === "Remote");
  const progress = findCondition(cluster, "Progressing");
  const isBehind = (parseStatus(cluster)?.observedGeneration ?? Infinity) < cluster.metadata.generation;
  const isDown = own.some(({ reason }) => reason === "Unavailable" || reason === "MemberUnhealthy");
  const isOutdated = isDown && findCondition(cluster, "Ready")?.status === "True";
  return [
    idle.length > 0 &&
      `The disk latency of ${idle.map(({ name }) => name).join(", ")} is unknown, because nothing was written meanwhile.`,
    remote.length > 0 && `To measure ${remote.map(({ name }) => name).join(", ")}, run diagnose in the other site.`,
    isPaused(cluster) && "The cluster is paused, so quorate repairs nothing.",
    progress?.status === "True" && `Under way: ${progress.message}`,
    isBehind && "The operator has not acted on the newest spec yet.",
    isOutdated && "Status still says Ready. If that lasts, the operator does not run.",
  ].flatMap((note) => note || []);
}

function overallResult(facts: Facts, findings: Finding[]): Diagnosis["result"] {
  if (findings.length > 0) return "ProblemsFound";
  if (facts.isStopped) return "Stopped";
  return facts.unread.length > 0 || measuredMembers(facts).length === 0 ? "Unknown" : "NoProblemFound";
}

export function makeDiagnosis(facts: Facts): Diagnosis {
  const { cluster, unread, members } = facts;
  const status = parseStatus(cluster);
  const own = findProblems(facts);
  const conditions = status ? distinctProblems(status, findCondition(cluster, "Progressing")) : [];
  const findings = conditions
    .filter(({ reason }) => reason !== "Paused")
    .reduce((problems, condition) => addCondition(problems, condition, facts), [...own, ...checkOperator(facts)])
    .map((problem) => ({ ...problem, fix: suggestFix(facts, problem.reason, problem.members) }))
    .sort((a, b) => Number(b.severity === "Critical") - Number(a.severity === "Critical"));
  return {
    namespace: cluster.metadata.namespace,
    name: cluster.metadata.name,
    result: overallResult(facts, findings),
    findings,
    unread,
    notes: listNotes(facts, own),
    members: members.map(reportMember),
  };
}
