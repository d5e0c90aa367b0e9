import type { Observation } from "../model/observation.js";
import { canSign, trustsOthers } from "../model/security.js";
import { timeOf } from "../plan/course.js";
import type { Plan } from "../plan/plan.js";
import { areUsersApplied } from "../plan/users.js";
import { refusedOf } from "./refusals.js";
import { fails, holds, type Verdict } from "./verdict.js";
import { isOut } from "../model/roster.js";

const STAGES = {
  TrustBoth: "Members and clients are given both CAs. The new one signs once every member has restarted",
  Reissue: "Certificates are issued by the new CA. The old one is dropped once all are",
};

export function certificatesOf(cluster: Observation): Verdict {
  const { certificates, clusterID, members } = cluster;
  if (!certificates) return holds("NotNeeded", "TLS is off.");
  const { problem, stage, stageEndsAt = 0, endsAt } = certificates;
  if (problem) {
    const outlook = clusterID && canSign(certificates) ? "The members keep the CA that they have" : "Nothing is signed";
    return fails("CAInvalid", `${problem}. ${outlook} until it is right.`);
  }
  if (stage) return fails("RotatingCA", `${STAGES[stage]}, and not before ${timeOf(stageEndsAt)}.`);
  if (!canSign(certificates)) return fails("Creating", "The CAs are being made.");
  const behind = members.filter(
    (member) => member.pod && !isOut(cluster, member) && trustsOthers(member.pod, certificates),
  );
  if (behind.length > 0)
    return fails(
      "RotatingCA",
      `These members trust the old CA until they restart: ${behind.map(({ name }) => name).join(", ")}.`,
    );
  if (endsAt) return fails("CAExpiring", `The provided CA ends at ${timeOf(endsAt)}. Put a new one into its Secret.`);
  return holds("CertificatesValid", "Every certificate is valid, and is renewed after two thirds of its life.");
}

export function usersOf(cluster: Observation, plan: Plan): Verdict {
  const { ledger, users } = cluster;
  const { enabled } = cluster.cluster.spec.auth;
  if (!enabled && !ledger.users) return holds("NotNeeded", "spec.auth.enabled is false.");
  if (!ledger.users) return fails("UsersPending", "Authentication goes on once every member runs with signed tokens.");
  if (!enabled || !areUsersApplied(cluster)) {
    const refusal = refusedOf(cluster, plan).find(({ step }) => step.kind === "ApplyUsers");
    const obstacle = refusal ? `${refusal.by} refused them: ${refusal.words}` : "This needs their Secrets and a quorum";
    return fails("UsersPending", `The users are being applied. ${obstacle}.`);
  }
  const taken = ledger.users.taken.map(
    (name) => `etcd has a user ${name} that quorate did not make, and it is left as it is`,
  );
  const problems = [...(users?.problems ?? []), ...taken];
  return problems.length > 0
    ? fails("UserInvalid", `Authentication is on, but ${problems.join("; ")}.`)
    : holds("UsersApplied", "Authentication is on, with the users of the spec.");
}
