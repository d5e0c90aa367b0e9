import { fails, holds, type Verdict } from "../cluster/conditions.js";
import type { Progress } from "../cluster/intent.js";
import type { Observation } from "../cluster/observation.js";
import { restoreSourceOf } from "../cluster/restore-source.js";
import { wasRestoredInPlace } from "../cluster/retired.js";
import { restoreUnderWay } from "./in-place.js";

export function restoreOf(observed: Observation, underWay: Progress[]): Verdict {
  const { storedState } = observed;
  const inPlace = restoreUnderWay(observed);
  if (inPlace) return fails("Restoring", inPlace);
  if (restoreSourceOf(observed)) {
    const progress = underWay.find(({ topic }) => topic === "Join");
    return fails(
      progress?.reason === "RestoreFailed" ? progress.reason : "Restoring",
      progress?.message ?? "Preparing to restore.",
    );
  }
  if (wasRestoredInPlace(observed))
    return holds("Restored", "An EtcdRestore has put the cluster back. The old claims are kept until you delete them.");
  if (storedState.recovery)
    return holds(
      "Restored",
      `The cluster was recovered from ${storedState.recovery.from}. The old claims are kept until you delete them.`,
    );
  if (storedState.restored)
    return holds("Restored", "The cluster was bootstrapped from a snapshot, and is never restored again.");
  return observed.spec.restore
    ? fails(
        "RestoreIgnored",
        "spec.restore is used only when a cluster is bootstrapped, and this one has data already.",
      )
    : holds("NotNeeded", "spec.restore asks for none.");
}
