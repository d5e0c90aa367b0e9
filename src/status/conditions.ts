import { CONDITIONS, type ConditionType } from "../api/reasons.js";
import type { Condition } from "../api/status.js";
import type { Observation } from "../model/observation.js";
import { joinerOf } from "../model/roster.js";
import { timeOf, type Activity } from "../plan/course.js";
import { shortfallOf } from "../plan/demand.js";
import type { Plan } from "../plan/plan.js";
import { availabilityOf } from "./availability.js";
import { readinessOf, type Evidence } from "./readiness.js";
import { activitiesOf, applicationOf, preCheckOf } from "./refusals.js";
import { fails, holds, type Verdict } from "./verdict.js";
import { certificatesOf, usersOf } from "./security.js";
import { canSign } from "../model/security.js";
import { backupOf, restoreOf } from "./backups.js";

/** Kubernetes' limit is far higher, but nobody reads more. */
const MAX_MESSAGE = 4000;
const UNDER_WAY = ["Stopping", "Deleting"];

function progressOf({ activities }: Evidence, ready: Verdict): Verdict {
  const [activity] = activities;
  if (activity?.topic === "Hold" && !UNDER_WAY.includes(activity.reason))
    return fails(activity.reason, activity.message);
  if (activity) return holds(activity.reason, activity.message);
  if (ready.reason === "Starting") return holds(ready.reason, ready.message);
  return ready.reason === "RolloutRolledBack" ? ready : fails("Idle", "No change is under way.");
}

/** What keeps the planners from a join or a removal that is due. */
function hindranceOf({
  cluster,
  activities,
  preCheck,
  application,
  certificates,
}: Evidence): Pick<Activity, "reason" | "message"> | undefined {
  return (
    activities.find(({ topic, reason }) => topic === "Hold" || reason === "DataDiffers") ??
    (canSign(cluster.certificates) ? undefined : certificates) ??
    (cluster.target ? undefined : [preCheck, application].find(({ status }) => status === "False"))
  );
}

function joinOf(evidence: Evidence): Verdict {
  const { cluster, activities } = evidence;
  const joiner = joinerOf(cluster);
  const activity = activities.find(({ topic, member }) => topic === "Join" || (member && member === joiner?.name));
  if (activity) return fails(activity.topic === "Join" ? activity.reason : "Syncing", activity.message);
  if (cluster.replicas === 0 || (!joiner && shortfallOf(cluster) <= 0))
    return holds("MemberJoinSucceed", "No join is pending.");
  const { reason, message } = hindranceOf(evidence) ?? {
    reason: "WaitingForQuorum",
    message: "No member can join without a quorum.",
  };
  return fails(reason, message);
}

function leaveOf(evidence: Evidence): Verdict {
  const { cluster, activities } = evidence;
  const activity = activities.find(({ topic }) => topic === "Leave");
  if (activity) return fails(activity.reason, activity.message);
  if (cluster.replicas === 0 || shortfallOf(cluster) >= 0) return holds("MemberLeaveSucceed", "No removal is pending.");
  if (!cluster.hasQuorum) return fails("QuorumAtRisk", "No member is removed without a quorum.");
  return fails("Leaving", `There is a voter too many. ${activities[0]?.message ?? ""}`);
}

export function verdictsOf(cluster: Observation, plan: Plan): Record<ConditionType, Verdict> {
  const evidence: Evidence = {
    cluster,
    activities: activitiesOf(cluster, plan),
    preCheck: preCheckOf(cluster, plan),
    application: applicationOf(cluster, plan),
    availability: availabilityOf(cluster),
    certificates: certificatesOf(cluster),
    users: usersOf(cluster, plan),
  };
  const ready = readinessOf(evidence);
  return {
    ProvisioningStarted: evidence.preCheck,
    ApplyResources: evidence.application,
    Available: evidence.availability,
    Ready: ready,
    Progressing: progressOf(evidence, ready),
    MemberJoin: joinOf(evidence),
    MemberLeave: leaveOf(evidence),
    CertificatesReady: evidence.certificates,
    UsersReady: evidence.users,
    BackupReady: backupOf(cluster),
    Restored: restoreOf(cluster, evidence.activities),
  };
}

/** Quoted words may bring their own full stop. */
export const tidy = (message: string): string => message.replaceAll(/\.\.(?= |$)/g, ".").slice(0, MAX_MESSAGE);

export function conditionsOf({ cluster, now }: Observation, verdicts: Record<ConditionType, Verdict>): Condition[] {
  return CONDITIONS.map((type) => {
    const { status, reason, message } = verdicts[type];
    const last = cluster.lastStatus?.conditions.find((condition) => condition.type === type);
    const lastTransitionTime = last?.status === status ? last.lastTransitionTime : timeOf(now - 999);
    return { type, status, reason, message: tidy(message), observedGeneration: cluster.generation, lastTransitionTime };
  });
}
