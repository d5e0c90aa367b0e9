/** Before an adoption begins and after a withdrawal, the cluster has no objects and only reports its status. */
import { Source, type Adoption } from "../../api/adoption.js";
import { mebibytes } from "../../api/format.js";
import type { Finding } from "../../cluster/conditions.js";
import type { Observation } from "../../cluster/observation.js";
import type { Answer } from "../../etcd/answers.js";
import type { Decision } from "../../plan/proposal.js";
import type { SafeStep } from "../../plan/step.js";
import {
  adoptionProblems,
  hasClientTLS,
  hasPeerTLS,
  requiredQuota,
  oldestSourceVersion,
  withoutAdvice,
} from "./check.js";
import { hasNoData, listedSourceMembers, memberClientURLs, nameOrID, sourceQuorumAnswer } from "./source-members.js";
import { isWithdrawn, leaveDeletedNamespace } from "./withdraw.js";

function describeSource(observed: Observation, { clusterID, dbSize, alarms }: Answer): string {
  const { quota, hasAuth } = observed.source?.inspection ?? {};
  const tls = [hasClientTLS(observed) && "clients", hasPeerTLS(observed) && "peers"].filter(Boolean).join(" and ");
  return (
    `The source is cluster ${clusterID} on etcd ${oldestSourceVersion(observed)}, with the members ${listedSourceMembers(observed).map(nameOrID).join(", ")}. ` +
    `It uses ${mebibytes(dbSize)} of ${quota === undefined ? "an unknown quota" : mebibytes(quota)}. ` +
    `TLS is ${tls ? `on for ${tls}` : "off"}, authentication is ${hasAuth ? "on" : "off"}, and it has ${alarms.length > 0 ? "an" : "no"} alarm.`
  );
}

function unreachableFinding({ sourceProbes, source }: Observation): Finding {
  const causes = sourceProbes.map(
    ([url, probe]) => `${url}: ${probe.kind === "Answer" ? "it has no quorum" : withoutAdvice(probe.message)}`,
  );
  const isRefused = sourceProbes.some(([, { kind }]) => kind === "Refusal");
  const usual = isRefused
    ? "Check the scheme, and that the Secret of spec.adopt.secretName has root's credentials"
    : "Check spec.adopt.endpoints, and the network from the operator";
  const remedy = source?.autoTLS?.includes("client")
    ? "The source uses --auto-tls, so no CA can verify it: give it certificates from a CA, or migrate by a snapshot"
    : usual;
  return {
    reason: "SourceUnreachable",
    message: `The source is not touched. ${[...causes, ...(source?.missing ?? []), remedy].join(". ")}.`,
  };
}

function describeOutlook(observed: Observation): string {
  const version = oldestSourceVersion(observed);
  const wanted = observed.desired?.template.version;
  const upgrade = wanted === version ? "" : ` After the cutover they are rolled out to ${wanted}.`;
  return `Nothing stops an adoption. quorate's members join on ${version}.${upgrade}`;
}

function beginStep(observed: Observation, { clusterID }: Answer, message: string): SafeStep {
  const { cluster, storedState } = observed;
  const adoption: Adoption = {
    stage: "Joining",
    owner: cluster.uid,
    clusterID,
    version: oldestSourceVersion(observed),
    quota: requiredQuota(observed),
    source: Source.parse(cluster.spec.adopt),
    specVersion: observed.desired?.template.version,
    clientURLs: memberClientURLs(observed),
    isInNamespace: observed.source?.isInNamespace,
  };
  return {
    kind: "WriteStoredState",
    storedState: {
      ...storedState,
      clusterID,
      adoption,
      tls: hasPeerTLS(observed),
      namespace: cluster.namespace,
      good: undefined,
    },
    events: [{ reason: "AdoptionStarted", message }],
    needsLiveRead: true,
  };
}

function check(observed: Observation): Finding & { step?: SafeStep } {
  const answer = sourceQuorumAnswer(observed);
  const { inspection, failure, takenBy } = observed.source ?? {};
  if (!answer) return unreachableFinding(observed);
  if (!inspection && !takenBy)
    return {
      reason: "SourceUnreachable",
      message: `The source responds, but its check failed: ${failure}. The check is retried.`,
    };
  const report = inspection ? describeSource(observed, answer) : `The source is cluster ${answer.clusterID}.`;
  const problems = adoptionProblems(observed).map((problem, i) => `(${i + 1}) ${problem}.`);
  if (problems.length > 0)
    return { reason: "SourceUnfit", message: `${report} It is not touched, because ${problems.join(" ")}` };
  const message = `${report} ${describeOutlook(observed)}`;
  return observed.spec.adopt?.checkOnly
    ? { reason: "Checked", message: `${message} To begin, set spec.adopt.checkOnly to false.` }
    : { reason: "Joining", message, step: beginStep(observed, answer, message) };
}

const WITHDRAWN: Finding = {
  reason: "Withdrawn",
  message:
    "The adoption was withdrawn, and the source has only its own members. Delete this EtcdCluster, or set spec.adopt again.",
};

function findingBeforeStart(observed: Observation): (Finding & { step?: SafeStep }) | undefined {
  if (observed.spec.adopt && !observed.cluster.awaitsWithdrawal) return check(observed);
  return isWithdrawn(observed) ? WITHDRAWN : undefined;
}

export function blockForSource(observed: Observation): Decision | undefined {
  if (observed.withdrawal?.isNamespaceDeleted) return leaveDeletedNamespace(observed);
  const found = hasNoData(observed) ? findingBeforeStart(observed) : undefined;
  if (!found) return undefined;
  const [name] = observed.withdrawal?.leftovers ?? [];
  return {
    progress: { topic: "Hold", reason: found.reason, message: found.message },
    step: name ? { kind: "ApplyChange", change: { action: "Delete", kind: "Secret", name } } : found.step,
  };
}
