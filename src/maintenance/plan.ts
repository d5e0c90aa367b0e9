import { ANNOTATIONS } from "../api/names.js";
import type { Intent } from "../cluster/intent.js";
import { livePod } from "../cluster/member-facts.js";
import type { Member } from "../cluster/member.js";
import type { Observation } from "../cluster/observation.js";
import { hasAlarm, mebibytes, quotaOf, runningQuotaOf } from "../cluster/quota.js";
import { isSettled, runs, votersOf } from "../cluster/roster.js";
import { restartOneByOne, waitUntilSettled, type Need } from "../member/restarts.js";
import { planCorruption } from "./corruption.js";
import { planSpace } from "./space.js";

/** A process that ran on a copy of its data has announced another name and client URL under its ID. */
const isMisnamed = ({ name, answer, etcdMember }: Member): boolean =>
  Boolean(answer && etcdMember?.name) && etcdMember?.name !== name;

function needOf(observed: Observation, member: Member): Need | undefined {
  const pod = livePod(member);
  const { revision, claim } = member;
  if (!pod || !revision) return undefined;
  if (isMisnamed(member)) return { reason: "RollingOut", what: "announce its own name and client URL again" };
  const quota = quotaOf(observed, revision.template, claim?.size);
  // A Pod without a record of its quota is left running until that quota is in the way.
  const isLimited = pod.annotations[ANNOTATIONS.quota] !== undefined || hasAlarm(observed, "NOSPACE");
  // A Pod on other settings than its revision's is the rollout's matter. A restart without quorum would keep them.
  const isDue = isLimited && quota > runningQuotaOf(member) && runs(member, revision);
  return isDue ? { reason: "RollingOut", what: `get a quota of ${mebibytes(quota)}` } : undefined;
}

/** Status goes on telling of the last restart until its member is back. */
function planRestarts(observed: Observation): Intent | undefined {
  const last = votersOf(observed).find(
    (voter) => voter.name === observed.memory.refreshed?.member && !isSettled(voter),
  );
  const next = restartOneByOne(observed, (member) => needOf(observed, member), hasAlarm(observed, "NOSPACE"));
  return next ?? (last && waitUntilSettled(last, "RollingOut"));
}

export const planMaintenance = (observed: Observation): (Intent | undefined)[] => [
  planCorruption(observed),
  planRestarts(observed),
  planSpace(observed),
];
