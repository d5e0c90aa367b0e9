/** Puts what Kubernetes and etcd refused into conditions. */
import type { Reason } from "../api/reasons.js";
import { versionWarnings } from "../api/version.js";
import { fails, holds, type Verdict } from "../cluster/conditions.js";
import type { Observation } from "../cluster/observation.js";
import type { Member } from "../member/facts/member.js";
import type { Plan, Progress } from "./intent.js";
import type { Refusal } from "./memory.js";
import { keyFor, keyOf, subjectOf, type Step } from "./step.js";

interface Refused extends Refusal {
  step: Step;
}

export const refusalOf = ({ memory }: Observation, step: Step): Refusal | undefined => memory.refusals[keyOf(step)];

export function refusedOf(observed: Observation, { due }: Plan): Refused[] {
  return due.flatMap((step) => {
    const refusal = refusalOf(observed, step);
    return refusal ? [{ ...refusal, step }] : [];
  });
}

const isBadSpec = ({ step, isInvalid }: Refused): boolean => step.kind === "StoreRevision" && isInvalid;
const quote = ({ by, step, message }: Refused): string => `${by} refused "${keyOf(step)}": ${message}.`;

export function versionWarningsOf({ current, desired }: Observation): string[] {
  const to = (desired ?? current)?.template.version;
  return to ? versionWarnings(current?.template.version ?? to, to).map((warning) => `Warning: ${warning}.`) : [];
}

export function preCheckOf(observed: Observation, plan: Plan): Verdict {
  const invalid = refusedOf(observed, plan).filter(isBadSpec);
  const problems = [
    observed.conflict && observed.conflict.kind !== "Mismatch" ? observed.conflict.message : [],
    observed.problems,
    invalid.map(({ message }) => `a member made from this spec is invalid: ${message}`),
  ].flat();
  if (problems.length === 0)
    return holds("PreCheckSucceed", ["The spec passed its checks.", ...versionWarningsOf(observed)].join(" "));
  const outlook = observed.current && !observed.conflict ? " The members keep the last spec that passed." : "";
  return fails("PreCheckFailed", `${problems.slice(0, 5).join("; ")}.${outlook}`);
}

export function applicationOf(observed: Observation, plan: Plan): Verdict {
  const refused = refusedOf(observed, plan).filter((each) => each.by === "Kubernetes" && !isBadSpec(each));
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
};

/** What is under way, each with the refusal that holds it up. */
export function underWayOf(observed: Observation, plan: Plan): Progress[] {
  const refused = refusedOf(observed, plan);
  return plan.underWay.map((progress) => {
    const obstacle = refused.find(({ step, by }) => (subjectOf(step) ?? by) === (progress.member ?? "etcd"));
    if (!obstacle) return progress;
    const ofJoin = progress.topic === "Join" ? JOIN_REASONS[obstacle.step.kind] : undefined;
    const reason = ofJoin ?? obstacle.step.refusedAs ?? progress.reason;
    return { ...progress, reason, message: `${progress.message} ${quote(obstacle)} It is tried again until it works.` };
  });
}

/** What Kubernetes says, while it refuses to make the member's Pod. */
export function podRefusalOf({ memory }: Observation, member: Member): Refusal | undefined {
  const refusal = member.pod ? undefined : memory.refusals[keyFor("StartPod", member.name)];
  return refusal?.by === "Kubernetes" ? refusal : undefined;
}
