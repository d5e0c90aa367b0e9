import { timeOf } from "../../api/time.js";
import { fails, holds, type Verdict } from "../../cluster/conditions.js";
import type { FeatureStatus } from "../../plan/feature.js";
import type { Observation } from "../../cluster/observation.js";
import { isOut } from "../../member/facts/roles.js";
import { canSign, trustsOthers } from "../../member/facts/trust.js";
import { enablingOf } from "./enabling.js";
import { readingOf } from "./reading.js";
import { isValid } from "./serving.js";

const STAGES = {
  TrustBoth: "Members and clients are given both CAs. The new one signs once every member has restarted",
  Reissue: "Certificates are issued by the new CA. The old CA is dropped once all have been reissued",
};

function serverCertificateProblem({ keyring, spec, cluster, now }: Observation): Verdict | undefined {
  if (!keyring?.server || !spec.tls.serverSecretName) return undefined;
  const { serving, wanted, problem, missingHosts } = keyring.server;
  const shown = `Members present ${isValid(serving?.certificate, now) ? "the last good certificate" : "certificates of quorate's own CA"}`;
  const subject = `The certificate in the Secret ${spec.tls.serverSecretName}`;
  const wildcard = `The name *.${cluster.namespace}.svc covers every Service and member.`;
  if (problem)
    return fails(problem.reason, `${problem.message}. ${shown}.${missingHosts.length > 0 ? ` ${wildcard}` : ""}`);
  if (serving?.certificate !== wanted) {
    const time = timeOf((serving?.since ?? now) + spec.tls.caOverlapSeconds * 1000);
    return fails("ServerCertificatePending", `${subject} has a root that is new to clients. ${shown} until ${time}.`);
  }
  const { from, to } = readingOf(wanted);
  if (now > to - (to - from) / 6) return fails("ServerCertificateExpiring", `${subject} expires at ${timeOf(to)}.`);
  return missingHosts.length > 0
    ? fails("HostNameMissing", `${subject} is in use, and lacks ${missingHosts.join(", ")}. ${wildcard}`)
    : undefined;
}

function validCondition({ spec }: Observation): Verdict {
  const warning = spec.tls.plaintextClients === "Allowed" ? " Port 2379 also accepts clients without TLS." : "";
  const isOpen = spec.tls.clientAuth === "Disabled" && !spec.auth.enabled;
  const access = isOpen
    ? " Anybody who reaches the Service has full rights: set spec.auth.enabled to require a login."
    : "";
  return holds(
    "CertificatesValid",
    `Every certificate is valid, and quorate's own are renewed after two thirds of their life.${warning}${access}`,
  );
}

function certificatesCondition(observed: Observation): Verdict {
  const { certificates, clusterID, members } = observed;
  if (!certificates) return holds("NotNeeded", "TLS is off.");
  const { problem, stage, stageEndsAt = 0, endsAt } = certificates;
  if (problem) {
    const outlook =
      clusterID && canSign(certificates) ? "The members keep their current CA" : "No certificate is issued";
    return fails("CAInvalid", `${problem}. ${outlook} until this is fixed.`);
  }
  if (stage) return fails("RotatingCA", `${STAGES[stage]}, and not before ${timeOf(stageEndsAt)}.`);
  if (!canSign(certificates)) return fails("Creating", "The CAs are being created.");
  const behind = members.filter(
    (member) => member.pod && !isOut(observed, member) && trustsOthers(member.pod, certificates),
  );
  if (behind.length > 0)
    return fails(
      "RotatingCA",
      `These members trust the old CA until they restart: ${behind.map(({ name }) => name).join(", ")}.`,
    );
  if (endsAt)
    return fails("CAExpiring", `The provided CA expires at ${timeOf(endsAt)}. Put a new one into its Secret.`);
  return enablingOf(observed) ?? serverCertificateProblem(observed) ?? validCondition(observed);
}

export function certificateStatus(observed: Observation): FeatureStatus {
  const verdict = certificatesCondition(observed);
  // Clients that trust only the user's issuer cannot connect until the members present its certificate.
  const isShown = isValid(observed.keyring?.server?.serving?.certificate, observed.now);
  const unshown = isShown ? undefined : serverCertificateProblem(observed);
  const notReady = canSign(observed.certificates) ? (enablingOf(observed) ?? unshown) : { ...verdict, isUrgent: true };
  return { conditions: { CertificatesReady: verdict }, notReady };
}
