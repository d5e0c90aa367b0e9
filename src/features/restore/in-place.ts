/**
 * An EtcdRestore. Two Jobs fill a new claim while the members still serve. Then one write to the stored state retires
 * them all, and that claim's member bootstraps the cluster as after a recovery.
 */
import { digest } from "../../api/digest.js";
import { timeOf } from "../../api/time.js";
import { tidy } from "../../cluster/conditions.js";
import type { Observation } from "../../cluster/observation.js";
import type { Member } from "../../member/facts/member.js";
import { memberOrdinal } from "../../member/facts/owner.js";
import type { Intent, StateChange } from "../../plan/intent.js";
import type { Progress } from "../../plan/proposal.js";
import type { ClusterEvent, SafeStep } from "../../plan/step.js";
import { describe, describeFetched, sentences } from "./describe.js";
import type { ObservedRestore } from "./facts.js";
import { lineageAfterRestore } from "./lineage.js";
import { restoredMemberOf } from "./plan.js";
import { retire } from "./recovery.js";
import { deleteJob } from "./sequence.js";
import { isUsable, stagesOf, type Stage } from "./stage.js";

/** The restore that is filling a claim. */
function preparing(observed: Observation): ObservedRestore | undefined {
  return stagesOf(observed).find(([, { phase, revision }]) => phase === "Running" && revision === undefined)?.[0];
}

function reportOf(
  { now }: Observation,
  { name, status: last }: ObservedRestore,
  { phase, message, revision, deadline }: Stage,
): SafeStep[] {
  const isEnd = phase === "Succeeded" || phase === "Failed";
  const status = { phase, message: tidy(message.trim()), revision, completionTime: isEnd ? timeOf(now) : undefined };
  const events: ClusterEvent[] = isEnd
    ? [{ reason: `Restore${phase}`, message: `The EtcdRestore ${name} has ${phase.toLowerCase()}. ${message}` }]
    : [];
  // A deadline changes only with the message.
  return digest(status) === digest({ ...last, deadline: undefined })
    ? []
    : [{ kind: "ReportRestore", name, status: { ...status, deadline }, events, needsLiveRead: phase === "Failed" }];
}

/** The staged claims that no restore will use. An EtcdRestore that fails says so first, or it would begin again. */
function abandonedOf(observed: Observation): Member[] {
  const { staged, restores } = observed;
  return restores ? staged.filter((member) => !restores.some((restore) => isUsable(observed, restore, member))) : [];
}

export function inPlaceSteps(observed: Observation): SafeStep[] {
  // A Job's Pod holds on to the claims that it has used.
  const withJob = abandonedOf(observed).filter(
    (member) => observed.restoreJob && member === restoredMemberOf(observed),
  );
  return [
    ...withJob.map(deleteJob),
    ...stagesOf(observed).flatMap(([restore, stage]) => [
      ...reportOf(observed, restore, stage),
      ...(stage.step ? [stage.step] : []),
    ]),
  ];
}

/** While the cluster takes no step, its restores still say why they wait. */
export const reportsWhileHeld = (observed: Observation): SafeStep[] =>
  observed.spec.paused || observed.conflict
    ? stagesOf(observed).flatMap(([restore, stage]) =>
        stage.phase === "Pending" ? reportOf(observed, restore, stage) : [],
      )
    : [];

/** No member joins meanwhile, since its name would come after the staged one's. Dead members still leave. */
export function inPlaceIntents(observed: Observation): Intent[] {
  const restore = preparing(observed);
  const progress = (message: string): Progress => ({ topic: "Maintenance", reason: "Restoring", message });
  const discards = abandonedOf(observed)
    .filter(({ claim }) => !claim?.deleting)
    .map((member): Intent => ({
      kind: "Discard",
      member,
      progress: progress("Deleting a claim that no restore uses."),
    }));
  return restore
    ? [
        ...discards,
        { kind: "Wait", priority: "Urgent", locks: ["disruption"], progress: progress(describeRestore(restore)) },
      ]
    : discards;
}

const describeRestore = ({ name, status }: ObservedRestore): string =>
  `The EtcdRestore ${name} is under way. ${status?.message ?? ""}`.trim();

export const restoreUnderWay = (observed: Observation): string | undefined =>
  stagesOf(observed).flatMap(([restore, { phase }]) => (phase === "Running" ? describeRestore(restore) : []))[0];

/** The one write after which the restore cannot be taken back. */
export function switchOver(observed: Observation): StateChange | undefined {
  const [restore, stage] = stagesOf(observed).find(([, { ready }]) => ready) ?? [];
  const ready = stage?.ready;
  if (!restore || !ready) return undefined;
  const message = sentences(
    `Restored ${describe({ kind: "Snapshot", restore: restore.spec.source })} onto the volume of ${ready.name}.`,
    describeFetched(ready.claim?.fetched),
    "The old members are stopped for good.",
  );
  const change = retire(observed, ready, memberOrdinal(ready), lineageAfterRestore(observed, ready.claim));
  return { change, events: [{ reason: "Restored", message }] };
}
