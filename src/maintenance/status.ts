import type { Finding } from "../cluster/conditions.js";
import type { FeatureStatus } from "../cluster/feature.js";
import { groupsOf } from "../cluster/hashes.js";
import type { Plan, Progress } from "../cluster/intent.js";
import type { Observation } from "../cluster/observation.js";
import { hasAlarm } from "../cluster/quota.js";
import { underWayOf } from "../cluster/refusals.js";
import { votersOf } from "../cluster/roster.js";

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

export function maintenanceStatus(observed: Observation, plan: Plan): FeatureStatus {
  const alarms = ["CORRUPT", "NOSPACE"].filter((alarm) => hasAlarm(observed, alarm));
  const trouble = troubleOf(alarms, underWayOf(observed, plan));
  return {
    fields: { alarms: alarms.length > 0 ? alarms : undefined, dataDiffers: doesDataDiffer(observed) || undefined },
    notReady: trouble && { ...trouble, isUrgent: true },
  };
}
