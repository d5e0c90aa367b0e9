import { timeOf } from "../api/time.js";
import { fails, holds, type Verdict } from "../cluster/conditions.js";
import type { FeatureStatus } from "../cluster/feature.js";
import type { Observation } from "../cluster/observation.js";
import { isOut } from "../cluster/roster.js";
import { canSign, trustsOthers } from "../cluster/security.js";

const STAGES = {
  TrustBoth: "Members and clients are given both CAs. The new one signs once every member has restarted",
  Reissue: "Certificates are issued by the new CA. The old one is dropped once all are",
};

function certificatesOf(observed: Observation): Verdict {
  const { certificates, clusterID, members } = observed;
  if (!certificates) return holds("NotNeeded", "TLS is off.");
  const { problem, stage, stageEndsAt = 0, endsAt } = certificates;
  if (problem) {
    const outlook = clusterID && canSign(certificates) ? "The members keep the CA that they have" : "Nothing is signed";
    return fails("CAInvalid", `${problem}. ${outlook} until it is right.`);
  }
  if (stage) return fails("RotatingCA", `${STAGES[stage]}, and not before ${timeOf(stageEndsAt)}.`);
  if (!canSign(certificates)) return fails("Creating", "The CAs are being made.");
  const behind = members.filter(
    (member) => member.pod && !isOut(observed, member) && trustsOthers(member.pod, certificates),
  );
  if (behind.length > 0)
    return fails(
      "RotatingCA",
      `These members trust the old CA until they restart: ${behind.map(({ name }) => name).join(", ")}.`,
    );
  if (endsAt) return fails("CAExpiring", `The provided CA ends at ${timeOf(endsAt)}. Put a new one into its Secret.`);
  return holds("CertificatesValid", "Every certificate is valid, and is renewed after two thirds of its life.");
}

export function certificateStatus(observed: Observation): FeatureStatus {
  const verdict = certificatesOf(observed);
  const notReady = canSign(observed.certificates) ? undefined : { ...verdict, isUrgent: true };
  return { conditions: { CertificatesReady: verdict }, notReady };
}
