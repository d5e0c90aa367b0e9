/** Puts what Kubernetes and etcd refused into conditions. */
import type { Reason } from "../api/reasons.js";
import type { Refusal } from "../model/memory.js";
import type { Observation } from "../model/observation.js";
import { keyOf, subjectOf, type Step } from "../model/step.js";
import type { Activity } from "../plan/course.js";
import { refusalOf, type Plan } from "../plan/plan.js";
import { fails, holds, type Verdict } from "./verdict.js";

interface Refused extends Refusal {
  step: Step;
}

export function refusedOf(cluster: Observation, { due }: Plan): Refused[] {
  return due.flatMap((step) => {
    const refusal = refusalOf(cluster, step);
    return refusal ? [{ ...refusal, step }] : [];
  });
}

const isBadSpec = ({ step, isInvalid }: Refused): boolean => step.kind === "StoreRevision" && isInvalid;
const quote = ({ by, step, words }: Refused): string => `${by} refused "${keyOf(step)}": ${words}.`;

export function preCheckOf(cluster: Observation, plan: Plan): Verdict {
  const invalid = refusedOf(cluster, plan).filter(isBadSpec);
  const problems = [
    (cluster.isMismatched ? undefined : cluster.conflict) ?? [],
    cluster.problems,
    invalid.map(({ words }) => `a member made from this spec is invalid: ${words}`),
  ].flat();
  if (problems.length === 0) return holds("PreCheckSucceed", "The spec passed its checks.");
  const outlook = cluster.good && !cluster.conflict ? " The members keep the last spec that passed." : "";
  return fails("PreCheckFailed", `${problems.slice(0, 5).join("; ")}.${outlook}`);
}

export function applicationOf(cluster: Observation, plan: Plan): Verdict {
  const refused = refusedOf(cluster, plan).filter((each) => each.by === "Kubernetes" && !isBadSpec(each));
  if (refused.length === 0) return holds("ApplyResourcesSucceed", "Kubernetes took every object.");
  return fails(
    "ApplyResourcesFailed",
    `${refused.slice(0, 3).map(quote).join(" ")} It is tried again every few seconds.`,
  );
}

const JOIN_REASONS: Partial<Record<Step["kind"], Reason>> = {
  AddLearner: "WaitingForQuorum",
  CreateClaim: "VolumeUnbound",
  StartPod: "Unschedulable",
  StartSeedJob: "RestoreFailed",
};

/** The activities, each with the refusal that holds it up. */
export function activitiesOf(cluster: Observation, plan: Plan): Activity[] {
  const refused = refusedOf(cluster, plan);
  return plan.activities.map((activity) => {
    const obstacle = refused.find(({ step, by }) => (subjectOf(step) ?? by) === (activity.member ?? "etcd"));
    if (!obstacle) return activity;
    const reason = (activity.topic === "Join" ? JOIN_REASONS[obstacle.step.kind] : undefined) ?? activity.reason;
    return { ...activity, reason, message: `${activity.message} ${quote(obstacle)} It is tried again until it works.` };
  });
}
