/** Restarts members for what etcd does only when it starts, and no revision holds: its CAs, its quota and its name. */
import { ANNOTATIONS } from "../api/names.js";
import type { Reason } from "../api/reasons.js";
import { livePod, type Member } from "../model/member.js";
import type { Observation } from "../model/observation.js";
import { runs, votersOf } from "../model/roster.js";
import { canSign, trustedBy, trustsOthers } from "../model/security.js";
import { hasAlarm, mebibytes, quotaOf, runningQuotaOf } from "../model/space.js";
import type { Step } from "../model/step.js";
import type { Course } from "./course.js";
import { best } from "./ranking.js";
import { isSettled, outageOf } from "./rollout.js";
import { takeOut } from "./take-out.js";

/** A restart is of use only once the Secrets hold what the new process should load. */
const areSecretsWritten = ({ drift }: Observation, { name }: Member): boolean =>
  !drift.some(({ kind, member }) => kind === "Secret" && member === name);

/** A process that ran on a copy of its data has announced another name and client URL under its ID. */
const isMisnamed = ({ name, answer, entry }: Member): boolean => Boolean(answer && entry?.name) && entry?.name !== name;

function needOf(cluster: Observation, member: Member): { reason: Reason; what: string } | undefined {
  const [pod, { certificates }, { revision, claim }] = [livePod(member), cluster, member];
  if (!pod || !revision) return undefined;
  if (certificates && trustsOthers(pod, certificates)) {
    return { reason: "RotatingCA", what: certificates.stage ? "trust the new CA" : "drop the old CA" };
  }
  if (isMisnamed(member)) return { reason: "RollingOut", what: "announce its own name and client URL again" };
  const quota = quotaOf(cluster, revision.template, claim?.size);
  // A Pod without a record of its quota is left running until that quota is in the way.
  const isLimited = pod.annotations[ANNOTATIONS.quota] !== undefined || hasAlarm(cluster, "NOSPACE");
  // A Pod on other settings than its revision's is the rollout's matter. A restart without quorum would keep them.
  return isLimited && quota > runningQuotaOf(member) && runs(member, revision)
    ? { reason: "RollingOut", what: `get a quota of ${mebibytes(quota)}` }
    : undefined;
}

export function planRefresh(cluster: Observation): Course | undefined {
  const voters = votersOf(cluster);
  const stale = voters.filter((voter) => needOf(cluster, voter));
  const next = best(stale, (member) => [!member.isLeader, member.ordinal ?? 0]);
  const need = next && needOf(cluster, next);
  const isLast = ({ name }: Member): boolean => name === cluster.memory.refreshed?.member;
  const awaited = voters.find((voter) => !isSettled(voter) && (need !== undefined || isLast(voter)));
  const reason = need?.reason ?? "RollingOut";
  if (awaited) {
    const message = `Waiting for ${awaited.name} to be healthy and ready.`;
    return { activity: { topic: "Rollout", reason, member: awaited.name, message } };
  }
  if (!need || !next.revision) return undefined;
  const message = `Restarting ${next.name} to ${need.what}.${outageOf(cluster)}`;
  const activity = { topic: "Rollout", reason, member: next.name, message } as const;
  if (!areSecretsWritten(cluster, next)) return { activity };
  return takeOut(cluster, { kind: "Restart", member: next, revision: next.revision }, activity);
}

/** While no CA that the members trust can sign, nobody can join, so the rotation goes first. */
export const planUrgentRefresh = (cluster: Observation): Course | undefined =>
  canSign(cluster.certificates) ? undefined : planRefresh(cluster);

/**
 * After a CA has expired, or was lost together with its copy, members take no new connection until they restart.
 * Where that is so between peers, a member that restarted alone could not rejoin the others, so all go at once.
 */
export function estrangedChores(cluster: Observation): Step[] {
  const { certificates } = cluster;
  if (!certificates) return [];
  const members = cluster.members.filter((member) => member.claim && member.hasStarted);
  const lacks = (member: Member, realm: string): boolean => {
    const pod = livePod(member);
    return certificates.signers.some((id) => pod && id.startsWith(realm) && !trustedBy(pod, certificates).includes(id));
  };
  const maySpare = (member: Member): boolean =>
    !member.pod?.ready || members.every((other) => other === member || livePod(other)?.ready);
  const due = members.filter((member) => lacks(member, "peer") || (lacks(member, "client") && maySpare(member)));
  return due.filter((member) => areSecretsWritten(cluster, member)).map((member) => ({ kind: "DeletePod", member }));
}
