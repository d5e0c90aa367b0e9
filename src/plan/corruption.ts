/** Members whose data differs. etcd's alarm may name the wrong one, so only a majority of equal hashes is believed. */
import { GROUP } from "../api/names.js";
import { groupsOf, isSplit, minorityOf } from "../model/audit.js";
import type { Observation } from "../model/observation.js";
import { votersOf } from "../model/roster.js";
import { hasAlarm } from "../model/space.js";
import type { Notice } from "../model/step.js";
import type { Course } from "./course.js";
import { remove } from "./take-out.js";
import { planCure } from "./rollout.js";

function report(message: string): Course {
  return { activity: { topic: "Maintenance", reason: "DataDiffers", message } };
}

/**
 * A joiner would copy the leader's data, right or wrong, and a member that is down may hold the deciding copy.
 * So the membership stays as it is until that member is back, or a person has chosen.
 */
export function planSplit(cluster: Observation): Course | undefined {
  if (!isSplit(cluster)) return undefined;
  const chosen = votersOf(cluster).find(({ name }) => name === cluster.ledger.replacing);
  if (chosen) return remove(cluster, chosen, "a person asked to replace it");
  const cure = planCure(cluster);
  if (cure) return cure;
  const { name, namespace } = cluster.cluster;
  const groups = groupsOf(cluster).map((names) => names.join(" and "));
  return report(
    `The members' data differs (${groups.join(" / ")}), and no majority agrees, so quorate changes nothing. ` +
      `To drop a member whose data is wrong: kubectl -n ${namespace} annotate --overwrite etcd ${name} ${GROUP}/replace=MEMBER`,
  );
}

function planAlarm(cluster: Observation): Course | undefined {
  // etcd's checks include learners. A canary fails on the alarm, and any other joiner is compared once it votes.
  if (cluster.members.some(({ entry }) => entry?.isLearner)) return undefined;
  const isAgreed = cluster.audit?.isCurrent && groupsOf(cluster)[0]?.length === votersOf(cluster).length;
  const message = `etcd has raised CORRUPT, and refuses requests. ${isAgreed ? "All hashes agree now" : "quorate clears it once the hashes of all voters agree"}.`;
  const notices: Notice[] = [{ reason: "AlarmCleared", message: "Cleared CORRUPT: the hashes of all voters agree." }];
  return {
    activity: { topic: "Maintenance", reason: "AlarmRaised", message },
    step: isAgreed ? { kind: "ClearAlarm", alarm: "CORRUPT", notices } : undefined,
  };
}

export function planCorruption(cluster: Observation): Course | undefined {
  if (isSplit(cluster)) return undefined;
  const minority = minorityOf(cluster);
  const member = votersOf(cluster).find(({ name }) => minority.includes(name));
  if (!member) return hasAlarm(cluster, "CORRUPT") ? planAlarm(cluster) : undefined;
  const why = `its data differs from that of ${groupsOf(cluster)[0]?.join(" and ")}`;
  if (!cluster.audit?.isCurrent) return report(`${member.name} gets no clients, as ${why}. Comparing again.`);
  const course = remove(cluster, member, why);
  const reason = course.activity.reason === "Leaving" ? "DataDiffers" : course.activity.reason;
  return { ...course, activity: { ...course.activity, reason } };
}
