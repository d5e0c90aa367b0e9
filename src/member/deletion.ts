/** `terminationPolicy: Delete`. */
import { WITHDRAW_FINALIZER } from "../api/names.js";
import { guard } from "../cluster/guard.js";
import type { Decision } from "../cluster/intent.js";
import { foreignRecordOf } from "../cluster/last-copy.js";
import type { Observation } from "../cluster/observation.js";
import { isBeforeCutover } from "../cluster/source.js";
import type { SafeStep, Step } from "../cluster/step.js";
import { hasNoClaim, hasRunData } from "../cluster/stored-state.js";
import { podDeletion } from "./holds.js";

/** The finalizer is the record that the policy came with a spec that passed its checks. */
function deletionFinalizerSteps(observed: Observation): Step[] {
  const { deleting, awaitsWithdrawal, hasFinalizer, spec } = observed.cluster;
  const isPresent = spec.terminationPolicy === "Delete";
  if (deleting || awaitsWithdrawal || hasFinalizer === isPresent) return [];
  const isNew = !observed.clusterID && hasNoClaim(observed);
  const isAllowed = !isPresent || isNew || (observed.isAccepted && hasRunData(observed));
  return isAllowed ? [{ kind: "SetFinalizer", isPresent }] : [];
}

/** Members that vanished with their EtcdCluster would stay in the source's list, as dead voters. */
function withdrawFinalizerSteps(observed: Observation): Step[] {
  const { deleting, hasWithdrawFinalizer = false } = observed.cluster;
  const isPresent = isBeforeCutover(observed) && !observed.conflict;
  const isDue = !deleting && hasWithdrawFinalizer !== isPresent;
  return isDue ? [{ kind: "SetFinalizer", name: WITHDRAW_FINALIZER, isPresent, needsLiveRead: true }] : [];
}

export const finalizerSteps = (observed: Observation): Step[] => [
  ...withdrawFinalizerSteps(observed),
  ...deletionFinalizerSteps(observed),
];

function whyKept(observed: Observation): string | undefined {
  const { hasFinalizer, spec } = observed.cluster;
  if (!hasFinalizer || spec.terminationPolicy !== "Delete") return "";
  if (observed.isOrphaned) return ", as the deletion was asked to orphan them";
  return hasRunData(observed) || (hasNoClaim(observed) && !observed.conflict)
    ? undefined
    : ", as this EtcdCluster has never run their data";
}

/** `first` gives what must go before the volumes. */
export function planDeletion(observed: Observation, first: () => SafeStep | undefined): Decision | undefined {
  const { deleting, hasFinalizer } = observed.cluster;
  if (!deleting) return undefined;
  const deletion = (message: string, step?: Step): Decision => ({
    progress: { topic: "Hold", reason: "Deleting", message },
    step,
  });
  const why = whyKept(observed);
  const release = { kind: "SetFinalizer", isPresent: false } as const;
  if (why !== undefined) return deletion(`Volumes and Secrets are kept${why}.`, hasFinalizer ? release : undefined);

  const own = observed.members.filter((member) => !foreignRecordOf(observed, member));
  const claimed = [...own, ...observed.retired, ...observed.staged].filter(({ claim }) => claim && !claim.foreignData);
  const left = claimed.map(({ name }) => name).join(", ");
  const message = `Deleting volumes and Secrets.${left && ` Claims go once their Pods have: ${left}.`}`;
  const member = claimed.find(({ claim }) => !claim?.deleting);
  const step = first() ?? (member && guard(observed, { kind: "DeleteClaim", member }).step);
  if (step) return deletion(message, step);
  if (claimed.length > 0) return deletion(message, podDeletion(observed));
  // The stored state goes last: claims without it would be taken for a cluster to bring back.
  const next = observed.outOfDate.find(({ kind }) => kind !== "ConfigMap") ?? observed.outOfDate[0];
  return deletion(message, next ? { kind: "ApplyChange", change: next } : release);
}
