import { conditionFalse, conditionTrue, type Verdict } from "../../cluster/conditions.js";
import type { Observation } from "../../cluster/observation.js";
import { pendingRestoreSource } from "../../cluster/restore-source.js";
import { wasRestoredInPlace } from "../../member/facts/retired.js";
import type { Progress } from "../../plan/proposal.js";
import { describeFetched, sentences } from "./describe.js";
import { restoreUnderWay } from "./in-place.js";
import { currentLineage, restoredPVC } from "./lineage.js";

/** Describes the restore or recovery that the cluster's data came from, if there was one. */
function outcome(observed: Observation): string | undefined {
  const { recovery, restored } = observed.storedState;
  const kept = "The old PVCs are kept until you delete them.";
  if (wasRestoredInPlace(observed)) return `An EtcdRestore has restored the cluster in place. ${kept}`;
  if (recovery) return `The cluster was recovered from ${recovery.from}. ${kept}`;
  return restored ? "The cluster was bootstrapped from a snapshot, and is never restored again." : undefined;
}

export function restoredVerdict(observed: Observation, underWay: Progress[]): Verdict {
  const inPlace = restoreUnderWay(observed);
  if (inPlace) return conditionFalse("Restoring", inPlace);
  if (pendingRestoreSource(observed)) {
    const progress = underWay.find(({ topic }) => topic === "Join");
    return conditionFalse(
      progress?.reason === "RestoreFailed" ? progress.reason : "Restoring",
      progress?.message ?? "Preparing to restore.",
    );
  }
  const done = outcome(observed);
  if (done) {
    const history = currentLineage(observed)?.restoredFrom;
    const data = describeFetched(restoredPVC(observed)?.fetched) || (history && `The data is from history ${history}.`);
    return conditionTrue("Restored", sentences(done, data));
  }
  return observed.spec.restore
    ? conditionFalse(
        "RestoreIgnored",
        "spec.restore is used only when a cluster is bootstrapped, and this one was bootstrapped without it. To restore it in place, use an EtcdRestore.",
      )
    : conditionTrue("NotNeeded", "spec.restore is not set.");
}
