import { fails, holds, type Verdict } from "../../cluster/conditions.js";
import type { Observation } from "../../cluster/observation.js";
import { adoptionOf, isBeforeCutover, isWithdrawing } from "../../cluster/source.js";
import type { FeatureStatus } from "../../plan/feature.js";
import type { Plan, Progress } from "../../plan/proposal.js";
import { underWayOf } from "../../plan/refusals.js";
import { holdForSource } from "./begin.js";
import { isCutoverAbandoned, missingSourceQuorum } from "./undo-cutover.js";
import { withoutQuorum } from "./withdraw.js";

function activeVerdict(observed: Observation, underWay: Progress[]): Verdict {
  const [first] = underWay;
  const activity = first ? ` ${first.message}` : "";
  const rival = adoptionOf(observed)?.yieldsTo;
  if (!observed.hasQuorum) return fails("SourceUnreachable", withoutQuorum(observed));
  if (rival)
    return fails(
      "SourceUnfit",
      `The EtcdCluster ${rival} is adopting the same source, so this one leaves it.${activity}`,
    );
  if (isWithdrawing(observed)) {
    const next = missingSourceQuorum(observed) ?? first?.message ?? "";
    return fails(
      "Leaving",
      `The adoption is being withdrawn, and quorate's members are leaving the source. ${next}`.trim(),
    );
  }
  if (isCutoverAbandoned(observed))
    return fails("Leaving", `The deletion waits until the source can serve without quorate's members.${activity}`);
  if (first?.topic === "Adoption") return fails(first.reason, first.message);
  return isBeforeCutover(observed)
    ? fails(
        "Joining",
        `quorate's members join cluster ${observed.clusterID}, and the source's members stay the majority.${activity}`,
      )
    : fails("CuttingOver", `The cutover is under way.${activity}`);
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
  const blocked = holdForSource(observed)?.progress;
  if (blocked) return fails(blocked.reason, blocked.message);
  if (adoptionOf(observed))
    return withSecretNote(observed, withEditNote(observed, activeVerdict(observed, underWayOf(observed, plan))));
  if (observed.storedState.adoption?.stage === "Adopted")
    return holds("Adopted", "The source's members have left. Their volumes are kept until you delete them.");
  return observed.spec.adopt
    ? fails("AdoptIgnored", "spec.adopt is used only by a cluster that has no data, and this cluster has data.")
    : holds("NotNeeded", "spec.adopt is not set.");
}

export function adoptionStatus(observed: Observation, plan: Plan): FeatureStatus {
  const verdict = adoptedVerdict(observed, plan);
  return { conditions: { Adopted: verdict }, notReady: adoptionOf(observed) && verdict };
}
