import type { Finding } from "../../cluster/conditions.js";
import type { Observation } from "../../cluster/observation.js";
import { hasAlarm } from "../../member/facts/alarms.js";
import { groupsOf } from "../../member/facts/hashes.js";
import { votersOf } from "../../member/facts/roles.js";
import type { FeatureStatus } from "../../plan/feature.js";
import type { Plan, Progress } from "../../plan/proposal.js";
import { underWayOf } from "../../plan/refusals.js";
import { runningQuotaOf } from "../../revision/quota.js";
import { hashCheckFailure } from "./hash-checks.js";
import { defragmentFailures, describeSpace } from "./space.js";

/** An operator that has just started has yet to compare, and until then the last status stands. */
function doesDataDiffer(observed: Observation): boolean {
  const isUnchecked = !observed.hashCheck && votersOf(observed).length > 1;
  return groupsOf(observed).length > 1 || (isUnchecked && observed.cluster.lastStatus?.dataDiffers === true);
}

/** Whatever else is under way, that etcd refuses writes comes first. */
function troubleOf(alarms: string[], underWay: Progress[]): Finding | undefined {
  const planned = underWay.find(({ reason }) => reason === "DataDiffers" || reason === "AlarmRaised");
  if (alarms.length === 0 || planned?.reason === "DataDiffers") return planned;
  const [first] = underWay;
  const raised = `etcd has raised ${alarms.join(" and ")}, and refuses writes.`;
  return first && first === planned
    ? first
    : { reason: "AlarmRaised", message: `${raised} ${first?.message ?? ""}`.trim() };
}

/** etcd raises its alarm only at the next write, and a restored database may be too large before any has come. */
function excessOf(observed: Observation, { underWay }: Plan): Finding | undefined {
  const member = votersOf(observed).find((voter) => (voter.answer?.dbSize ?? 0) >= runningQuotaOf(voter));
  if (!member) return undefined;
  const remedy = "Raise spec.maintenance.quota, or spec.storage.size if none is set.";
  const message = `${describeSpace(member)} So etcd will refuse the next write. ${remedy} ${underWay[0]?.message ?? ""}`;
  return { reason: "QuotaExceeded", message: message.trim() };
}

export function maintenanceStatus(observed: Observation, plan: Plan): FeatureStatus {
  const alarms = ["CORRUPT", "NOSPACE"].filter((alarm) => hasAlarm(observed, alarm));
  const trouble = troubleOf(alarms, underWayOf(observed, plan)) ?? excessOf(observed, plan);
  const failures = [...defragmentFailures(observed), hashCheckFailure(observed) ?? []].flat();
  return {
    postponed: failures.length > 0 ? { reason: "MaintenanceFailed", message: failures.join(" ") } : undefined,
    fields: { alarms: alarms.length > 0 ? alarms : undefined, dataDiffers: doesDataDiffer(observed) || undefined },
    notReady: trouble && { ...trouble, isUrgent: true },
  };
}
