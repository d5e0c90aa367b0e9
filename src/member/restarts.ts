/** Restarts members on their own revision, for what etcd reads only when it starts. */
import type { Reason } from "../api/reasons.js";
import type { Observation } from "../cluster/observation.js";
import type { Intent } from "../plan/intent.js";
import { isSettled } from "./facts/fitness.js";
import type { Member } from "./facts/member.js";
import { newestFollower } from "./facts/ranking.js";
import { votersOf } from "./facts/roles.js";

export interface Need {
  reason: Reason;
  /** It completes "Restarting the member to". */
  what: string;
}

export function outageOf({ members }: Observation): string {
  const voters = members.filter(({ isVoter }) => isVoter).length;
  return voters <= 2 ? ` With ${voters === 1 ? "one voter" : "two voters"}, a restart is an outage.` : "";
}

/** A restart is of use only once the member's Secret holds what the new process should load. */
export const isSecretWritten = ({ staleSecrets }: Observation, { name }: Member): boolean =>
  !staleSecrets.some(({ member }) => member === name);

export const waitUntilSettled = ({ name }: Member, reason: Reason): Intent => ({
  kind: "Wait",
  progress: { topic: "Rollout", reason, member: name, message: `Waiting for ${name} to be healthy and ready.` },
});

/** One at a time, only while all are well, and the leader last. */
export function restartOneByOne(
  observed: Observation,
  needOf: (member: Member) => Need | undefined,
  acceptsOutage = false,
): Intent | undefined {
  const voters = votersOf(observed);
  const member = newestFollower(voters.filter(needOf));
  const need = member && needOf(member);
  if (!need || !member.revision) return undefined;
  const unsettled = voters.find((voter) => !isSettled(voter));
  if (unsettled) return waitUntilSettled(unsettled, need.reason);
  const message = `Restarting ${member.name} to ${need.what}.${outageOf(observed)}`;
  const progress = { topic: "Rollout", reason: need.reason, member: member.name, message } as const;
  return isSecretWritten(observed, member)
    ? { kind: "Restart", member, revision: member.revision, progress, acceptsOutage }
    : { kind: "Wait", progress };
}
