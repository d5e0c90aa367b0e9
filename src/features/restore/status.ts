import { fails, holds, type Verdict } from "../../cluster/conditions.js";
import type { Observation } from "../../cluster/observation.js";
import { restoreSourceOf } from "../../cluster/restore-source.js";
import { wasRestoredInPlace } from "../../member/facts/retired.js";
import type { Progress } from "../../plan/proposal.js";
import { describeFetched, sentences } from "./describe.js";
import { restoreUnderWay } from "./in-place.js";
import { currentLineage, restoredClaim } from "./lineage.js";

/** Describes the restore or recovery that the cluster's data came from, if there was one. */
function outcome(observed: Observation): string | undefined {
  const { recovery, restored } = observed.storedState;
  const kept = "The old PVCs are kept until you delete them.";
  if (wasRestoredInPlace(observed)) return `An EtcdRestore has restored the cluster in place. ${kept}`;
  if (recovery) return `The cluster was recovered from ${recovery.from}. ${kept}`;
  return restored ? "The cluster was bootstrapped from a snapshot, and is never restored again." : undefined;
}

export function restoreOf(observed: Observation, underWay: Progress[]): Verdict {
  const inPlace = restoreUnderWay(observed);
  if (inPlace) return fails("Restoring", inPlace);
  if (restoreSourceOf(observed)) {
    const progress = underWay.find(({ topic }) => topic === "Join");
    return fails(
      progress?.reason === "RestoreFailed" ? progress.reason : "Restoring",
      progress?.message ?? "Preparing to restore.",
    );
  }
  const done = outcome(observed);
  if (done) {
    const history = currentLineage(observed)?.restoredFrom;
    const data =
      describeFetched(restoredClaim(observed)?.fetched) || (history && `The data is from history ${history}.`);
    return holds("Restored", sentences(done, data));
  }
  return observed.spec.restore
    ? fails(
        "RestoreIgnored",
        "spec.restore is used only when a cluster is bootstrapped, and this one was bootstrapped without it. To restore it in place, use an EtcdRestore.",
      )
    : holds("NotNeeded", "spec.restore is not set.");
}
