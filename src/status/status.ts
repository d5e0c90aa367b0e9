import { clientName, LABELS } from "../api/names.js";
import { isFailure, type Reason } from "../api/reasons.js";
import type { RolloutStatus, Status } from "../api/status.js";
import { clientURL } from "../model/address.js";
import type { Observation } from "../model/observation.js";
import { isCanary, joinerOf, votersOf } from "../model/roster.js";
import { compareVersions } from "../model/version.js";
import type { Plan } from "../plan/plan.js";
import { isRolloutPending } from "../plan/rollout-record.js";
import { conditionsOf, tidy, verdictsOf } from "./conditions.js";
import { membersOf } from "./members.js";
import { PENDING, rolloutFailureOf } from "./readiness.js";
import type { Verdict } from "./verdict.js";
import { groupsOf } from "../model/audit.js";
import { hasAlarm } from "../model/space.js";

const PHASES: Partial<Record<Reason, Status["phase"]>> = {
  ClusterReady: "Running",
  Deleting: "Deleting",
  Stopping: "Stopping",
  Stopped: "Stopped",
  Starting: "Updating",
  Unavailable: "Failed",
  DataLost: "Failed",
};
const TROUBLES: Reason[] = [
  ...(["PreCheckFailed", "ApplyResourcesFailed", "CannotObserve", "MemberUnhealthy", "MemberDataLost"] as const),
  ...(["QuorumAtRisk", "UnknownMember", "AlarmRaised", "RolloutRolledBack", "DataDiffers", "CAInvalid"] as const),
  ...(["LockedOut", "ForeignData"] as const),
];

function phaseOf(
  { clusterID, cluster, ledger, members, hasQuorum }: Observation,
  { reason }: Verdict,
): Status["phase"] {
  const phase = reason === "ForeignData" && !hasQuorum ? "Failed" : PHASES[reason];
  if (phase) return phase;
  if (!clusterID) return "Creating";
  if (isFailure(reason) || TROUBLES.includes(reason)) return "Abnormal";
  const last = cluster.lastStatus?.phase ?? (ledger.next === members.length ? "Creating" : "Updating");
  if (last === "Creating") return last;
  // A Pod that is not ready is the tail of a change, or else a fault.
  return reason === "PodNotReady" && last !== "Updating" ? "Abnormal" : "Updating";
}

function rolloutOf(cluster: Observation, progress: Verdict): RolloutStatus | undefined {
  const { wanted, good, ledger } = cluster;
  if (wanted && good && wanted.name in cluster.revisions && isRolloutPending(cluster)) {
    return {
      state: "Pending",
      from: good.template.version,
      to: wanted.template.version,
      canary: "",
      rolledOut: 0,
      message: PENDING,
    };
  }
  if (!ledger.rollout) return undefined;
  const { state, from, to, revision } = ledger.rollout;
  const joiner = joinerOf(cluster);
  const messages = { Rolling: progress.message, Succeed: "", Error: rolloutFailureOf(cluster) ?? "" };
  return {
    state,
    from,
    to,
    canary: joiner && isCanary(cluster, joiner) ? joiner.name : "",
    rolledOut: votersOf(cluster).filter((voter) => voter.revision?.name === revision).length,
    message: tidy(messages[state]),
  };
}

/** An operator that has just started has yet to compare, and until then the last word stands. */
function doesDataDiffer(cluster: Observation): boolean {
  const isUnchecked = !cluster.audit && votersOf(cluster).length > 1;
  return groupsOf(cluster).length > 1 || (isUnchecked && cluster.cluster.lastStatus?.dataDiffers === true);
}

/** The whole status. A pure function: the last status lends only its times and what a silent member said last. */
export function statusOf(cluster: Observation, plan: Plan): Status {
  const { name, generation, spec } = cluster.cluster;
  const alarms = ["CORRUPT", "NOSPACE"].filter((alarm) => hasAlarm(cluster, alarm));
  const verdicts = verdictsOf(cluster, plan);
  const members = membersOf(cluster, plan);
  const voters = cluster.replicas === 0 ? [] : votersOf(cluster);
  const readyReplicas = voters.filter(({ isHealthy }) => isHealthy).length;
  const versions = members.flatMap(({ memberJoined, version }) => (memberJoined && version ? [version] : []));
  return {
    observedGeneration: generation,
    phase: phaseOf(cluster, verdicts.Ready),
    reason: verdicts.Ready.reason,
    replicas: voters.length,
    readyReplicas,
    ready: `${readyReplicas}/${spec.replicas}`,
    selector: `${LABELS.cluster}=${name}`,
    version: versions.sort(compareVersions)[0],
    leader: cluster.members.find(({ isLeader }) => isLeader)?.name,
    clusterID: cluster.clusterID,
    alarms: alarms.length > 0 ? alarms : undefined,
    dataDiffers: doesDataDiffer(cluster) || undefined,
    endpoint: clientURL(cluster.cluster, clientName(name)),
    members,
    rollout: rolloutOf(cluster, verdicts.Progressing),
    conditions: conditionsOf(cluster, verdicts),
  };
}
