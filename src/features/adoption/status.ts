import { fails, holds, type Verdict } from "../../cluster/conditions.js";
import type { Observation } from "../../cluster/observation.js";
import { adoptionOf, isBeforeCutover, isWithdrawing } from "../../cluster/source.js";
import type { FeatureStatus } from "../../plan/feature.js";
import type { Plan, Progress } from "../../plan/proposal.js";
import { underWayOf } from "../../plan/refusals.js";
import { holdForSource } from "./begin.js";
import { isCutoverAbandoned, missingSourceQuorum } from "./undo-cutover.js";
import { withoutQuorum } from "./withdraw.js";

function underWayIn(observed: Observation, underWay: Progress[]): Verdict {
  const [first] = underWay;
  const doing = first ? ` ${first.message}` : "";
  const rival = adoptionOf(observed)?.yieldsTo;
  if (!observed.hasQuorum) return fails("SourceUnreachable", withoutQuorum(observed));
  if (rival)
    return fails("SourceUnfit", `The EtcdCluster ${rival} is adopting the same source, so this one leaves it.${doing}`);
  if (isWithdrawing(observed)) {
    const next = missingSourceQuorum(observed) ?? first?.message ?? "";
    return fails("Leaving", `The adoption is given up, and quorate's members leave the source. ${next}`.trim());
  }
  if (isCutoverAbandoned(observed))
    return fails("Leaving", `The deletion waits until the source can serve without quorate's members.${doing}`);
  if (first?.topic === "Adoption") return fails(first.reason, first.message);
  return isBeforeCutover(observed)
    ? fails(
        "Joining",
        `quorate's members join cluster ${observed.clusterID}, and the source's stay the majority.${doing}`,
      )
    : fails("CuttingOver", `The cutover is under way.${doing}`);
}

function withEditNote(observed: Observation, verdict: Verdict): Verdict {
  const isIgnored =
    !isBeforeCutover(observed) && !observed.cluster.deleting && observed.spec.adopt?.checkOnly !== false;
  const note =
    "A cutover that has begun goes on without spec.adopt, and with checkOnly. Only deleting the EtcdCluster gives it up.";
  return isIgnored ? { ...verdict, message: `${verdict.message} ${note}` } : verdict;
}

function withSecretNote({ cluster, withdrawal }: Observation, verdict: Verdict): Verdict {
  const note = `The deletion of the Secret ${cluster.adoptionMarker?.secretName} waits until the adoption ends, because quorate needs it to reach the source.`;
  return withdrawal?.secret?.isDeleting ? { ...verdict, message: `${verdict.message} ${note}` } : verdict;
}

function adoptedOf(observed: Observation, plan: Plan): Verdict {
  const hold = holdForSource(observed)?.progress;
  if (hold) return fails(hold.reason, hold.message);
  if (adoptionOf(observed))
    return withSecretNote(observed, withEditNote(observed, underWayIn(observed, underWayOf(observed, plan))));
  if (observed.storedState.adoption?.stage === "Adopted")
    return holds("Adopted", "The source's members have left. Their volumes are kept until you delete them.");
  return observed.spec.adopt
    ? fails("AdoptIgnored", "spec.adopt is used only by a cluster that has no data, and this one has.")
    : holds("NotNeeded", "spec.adopt asks for none.");
}

export function adoptionStatus(observed: Observation, plan: Plan): FeatureStatus {
  const verdict = adoptedOf(observed, plan);
  return { conditions: { Adopted: verdict }, notReady: adoptionOf(observed) && verdict };
}
