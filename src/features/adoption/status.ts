import { conditionFalse, conditionTrue, type Verdict } from "../../cluster/conditions.js";
import type { Observation } from "../../cluster/observation.js";
import { activeAdoption, isBeforeCutover, isWithdrawing } from "../../cluster/source.js";
import type { FeatureStatus } from "../../plan/feature.js";
import type { Plan, Progress } from "../../plan/proposal.js";
import { progressWithRefusals } from "../../plan/refusals.js";
import { blockForSource } from "./begin.js";
import { isCutoverAbandoned, missingSourceQuorum } from "./undo-cutover.js";
import { noSourceQuorumMessage } from "./withdraw.js";

function activeVerdict(observed: Observation, underWay: Progress[]): Verdict {
  const [first] = underWay;
  const activity = first ? ` ${first.message}` : "";
  const rival = activeAdoption(observed)?.yieldsTo;
  if (!observed.hasQuorum) return conditionFalse("SourceUnreachable", noSourceQuorumMessage(observed));
  if (rival)
    return conditionFalse(
      "SourceUnfit",
      `The EtcdCluster ${rival} is adopting the same source, so this one leaves it.${activity}`,
    );
  if (isWithdrawing(observed)) {
    const next = missingSourceQuorum(observed) ?? first?.message ?? "";
    return conditionFalse(
      "Leaving",
      `The adoption is being withdrawn, and quorate's members are leaving the source. ${next}`.trim(),
    );
  }
  if (isCutoverAbandoned(observed))
    return conditionFalse(
      "Leaving",
      `The deletion waits until the source can serve without quorate's members.${activity}`,
    );
  if (first?.topic === "Adoption") return conditionFalse(first.reason, first.message);
  return isBeforeCutover(observed)
    ? conditionFalse(
        "Joining",
        `quorate's members join cluster ${observed.clusterID}, and the source's members stay the majority.${activity}`,
      )
    : conditionFalse("CuttingOver", `The cutover is under way.${activity}`);
}

function withEditNote(observed: Observation, verdict: Verdict): Verdict {
  const isIgnored =
    !isBeforeCutover(observed) && !observed.cluster.deleting && observed.spec.adopt?.checkOnly !== false;
  const note =
    "A cutover that has begun continues even if spec.adopt is removed or checkOnly is set. Only deleting the EtcdCluster cancels it.";
  return isIgnored ? { ...verdict, message: `${verdict.message} ${note}` } : verdict;
}

function withSecretNote({ cluster, withdrawal }: Observation, verdict: Verdict): Verdict {
  const note = `The deletion of the Secret ${cluster.adoptionMarker?.secretName} waits until the adoption ends, because quorate needs it to reach the source.`;
  return withdrawal?.secret?.isDeleting ? { ...verdict, message: `${verdict.message} ${note}` } : verdict;
}

function adoptedVerdict(observed: Observation, plan: Plan): Verdict {
  const blocked = blockForSource(observed)?.progress;
  if (blocked) return conditionFalse(blocked.reason, blocked.message);
  if (activeAdoption(observed))
    return withSecretNote(
      observed,
      withEditNote(observed, activeVerdict(observed, progressWithRefusals(observed, plan))),
    );
  if (observed.storedState.adoption?.stage === "Adopted")
    return conditionTrue("Adopted", "The source's members have left. Their volumes are kept until you delete them.");
  return observed.spec.adopt
    ? conditionFalse(
        "AdoptIgnored",
        "spec.adopt is used only by a cluster that has no data, and this cluster has data.",
      )
    : conditionTrue("NotNeeded", "spec.adopt is not set.");
}

export function adoptionStatus(observed: Observation, plan: Plan): FeatureStatus {
  const verdict = adoptedVerdict(observed, plan);
  return { conditions: { Adopted: verdict }, notReady: activeAdoption(observed) && verdict };
}
