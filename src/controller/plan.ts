/** Chooses the next step for a cluster. It is a pure function: the time is in the observation. */
import { LABELS, memberOfSecret, ordinalOf } from "../api/names.js";
import type { Feature } from "../plan/feature.js";
import type { Decision, Intent, Plan, Progress, StateRule } from "../plan/intent.js";
import type { Observation } from "../cluster/observation.js";
import { refusalOf } from "../plan/refusals.js";
import { answerRequest, forgetRequests } from "../cluster/requests.js";
import type { Revision } from "../revision/revision.js";
import type { SafeStep, Step } from "../plan/step.js";
import { CLUSTER_RULES, FIRST_RULES } from "../cluster/stored-state.js";
import { claimSteps } from "../member/pvcs.js";
import { finalizerSteps, planDeletion } from "../member/deletion.js";
import { lockoutOf, planConflict, planPause, planStop } from "../member/holds.js";
import { membership } from "../member/index.js";
import { labelSteps } from "../member/labels.js";
import { leadershipSteps } from "../member/leadership.js";
import { discardSteps, retirementSteps } from "../member/leave.js";
import { decide } from "../member/machine.js";
import { podSteps } from "../member/pods.js";
import { FEATURES } from "./features.js";

/** etcd refuses a change of the membership for some seconds after the last, which is no reason to start other work. */
const ETCD_PATIENCE_MS = 15_000;

const REPLIERS = Object.assign({}, ...FEATURES.map(({ requests }) => requests)) as NonNullable<Feature["requests"]>;

/** The rules of the membership come last, since a feature may have more to say about a join that fails. */
const RULES: StateRule[] = [
  ...FIRST_RULES,
  ...CLUSTER_RULES,
  ...FEATURES.filter((feature) => feature !== membership).flatMap(({ rules = [] }) => rules),
  (observed) => answerRequest(observed, REPLIERS),
  ...membership.rules,
  forgetRequests,
];

/** A copy of another cluster takes no request but the one that makes it a cluster of its own. */
const RULES_OF_A_COPY: StateRule[] = [
  ...FIRST_RULES,
  (observed) => answerRequest(observed, { recover: REPLIERS.recover }),
];

function stateSteps(observed: Observation, rules: StateRule[]): Step[] {
  for (const rule of rules) {
    const due = rule(observed);
    if (!due) continue;
    const { change, ...rest } = due;
    return [{ kind: "WriteStoredState", storedState: { ...observed.storedState, ...change }, ...rest }];
  }
  return [];
}

function ownedSteps({ desired, revisions, outOfDate }: Observation): Step[] {
  const revision: Step[] =
    desired && !(desired.name in revisions) ? [{ kind: "StoreRevision", revision: desired }] : [];
  return [...revision, ...outOfDate.map((change): Step => ({ kind: "ApplyChange", change }))];
}

/** Whether less urgent work must wait for it. A step that keeps being refused is only a wait. */
function holdsOthers(observed: Observation, { step, holds }: Decision): boolean {
  const refusal = step && refusalOf(observed, step);
  const isStuck = refusal && (refusal.by === "Kubernetes" || observed.now - refusal.since > ETCD_PATIENCE_MS);
  return holds === true || (step !== undefined && !isStuck);
}

const isRestart = ({ progress, step, drains }: Decision): boolean =>
  step?.kind === "Restart" || (progress?.topic === "Rollout" && drains !== undefined);

/** The decisions that may act now: one disturbance at a time, and the restart of a member that is down is none. */
function turnsOf(observed: Observation, decisions: Decision[]): Decision[] {
  const holder = decisions.findIndex((decision) => holdsOthers(observed, decision));
  const isHarmless = ({ step }: Decision): boolean => step?.kind === "Restart" && !step.member.isHealthy;
  return decisions.filter((decision, i) => holder < 0 || i <= holder || isHarmless(decision));
}

/**
 * A joiner's Pod takes seconds to start, so the steps that lead to it go before the deletions that clean up after a member.
 * Where members must be apart, the Pod that leaves is deleted first, since the joiner may get its node.
 */
function deferCleanUp(observed: Observation, steps: Step[], changes: Step[]): Step[] {
  const beginsJoin = (step: Step): boolean =>
    (step.kind === "CreateClaim" || step.kind === "AddLearner") && !refusalOf(observed, step);
  const keepsApart = ({ template }: Revision): boolean => template.placement?.spread === "Required";
  const mayWait = observed.hasQuorum && changes.some(beginsJoin) && !Object.values(observed.revisions).some(keepsApart);
  return mayWait ? steps.filter(({ kind }) => kind !== "DeleteClaim" && kind !== "DeletePod") : steps;
}

/** The kubelet stops a Pod a second later if its labels have just changed, so only the serving label goes before a restart. */
function deferLabels(observed: Observation, steps: Step[], changes: Step[]): Step[] {
  const mayWait = changes.some((step) => step.kind === "Restart" && !refusalOf(observed, step));
  return mayWait ? steps.filter((step) => step.kind !== "LabelPod" || LABELS.serving in step.metadata.labels) : steps;
}

interface Work {
  housekeeping: Step[];
  changes: Step[];
  underWay: Progress[];
}

const stepsOf = (decisions: Decision[]): Step[] => decisions.flatMap(({ step }) => step ?? []);

const heldBy = (hold: Decision, housekeeping: Step[]): Work => ({
  housekeeping,
  changes: stepsOf([hold]),
  underWay: hold.progress ? [hold.progress] : [],
});

function memberWorkOf(observed: Observation, intents: Intent[], first: Step[], mayAct: boolean): Work {
  const all = decide(observed, intents);
  const lockout = lockoutOf(observed);
  // Restarting Pods takes no rights in etcd.
  const decisions = all.filter(({ progress }) => progress && (!lockout || progress.topic === "Rollout"));
  const turns = turnsOf(observed, decisions);
  const busy = turns.map(({ progress }) => progress?.member);
  const draining = turns.flatMap(({ drains }) => drains ?? []);
  const isRestartDue = turns.some((decision) => isRestart(decision) && holdsOthers(observed, decision));
  const changes = mayAct ? stepsOf(turns) : [];
  const withoutProgress = mayAct ? stepsOf(all.filter(({ progress }) => !progress)) : [];
  const housekeeping = [
    ...first,
    ...leadershipSteps(observed, busy),
    ...claimSteps(observed),
    ...podSteps(observed, intents, isRestartDue),
    ...deferLabels(observed, labelSteps(observed, draining), changes),
    ...deferCleanUp(observed, withoutProgress, changes),
  ];
  const underWay = [...decisions.map(({ progress }) => progress), lockout].filter((each) => each !== undefined);
  return { housekeeping, changes, underWay };
}

function workOf(observed: Observation): Work {
  const beforeDeletion = (): SafeStep | undefined =>
    FEATURES.map((feature) => feature.beforeDeletion?.(observed)).find(Boolean);
  const hold =
    planDeletion(observed, beforeDeletion) ??
    planConflict(observed) ??
    planPause(observed) ??
    FEATURES.map((feature) => feature.hold?.(observed)).find(Boolean);
  const isLiveCopy = observed.conflict?.kind === "Copy" && !observed.cluster.deleting && !observed.spec.paused;
  const finalizers = [
    ...FEATURES.flatMap((feature) => feature.finalizers?.(observed) ?? []),
    ...finalizerSteps(observed),
  ];
  if (hold) return heldBy(hold, [...finalizers, ...stateSteps(observed, isLiveCopy ? RULES_OF_A_COPY : [])]);
  const state = stateSteps(observed, RULES);
  const intents = FEATURES.flatMap((feature) => feature.intents?.(observed) ?? []).filter(
    (intent) => intent !== undefined,
  );
  const first = [
    ...finalizers,
    ...state,
    ...retirementSteps(observed),
    ...ownedSteps(observed),
    ...FEATURES.flatMap((feature) => feature.steps?.(observed) ?? []),
    ...discardSteps(observed, intents),
  ];
  const stop = planStop(observed);
  // No member is disturbed before the stored state is up to date.
  return stop ? heldBy(stop, first) : memberWorkOf(observed, intents, first, state.length === 0);
}

/**
 * Whether a step only changes the Service, or deletes the Secret, of a member that etcd does not list. A joiner's Secret is
 * written after its Service, which gives DNS time to learn the name: etcd looks it up on the add, and DNS remembers a miss.
 */
function isIndependent({ cluster, members, hasQuorum }: Observation, step: Step): boolean {
  const object = "change" in step && step.change;
  if (!hasQuorum || !object || !["Service", "Secret"].includes(object.kind)) return false;
  const owner = memberOfSecret(object.name);
  const isListed = members.some(({ name, etcdMember }) => name === owner && etcdMember);
  return ordinalOf(cluster.name, owner) !== undefined && !isListed;
}

export function plan(observed: Observation): Plan {
  const { housekeeping, changes, underWay } = workOf(observed);
  const due = [...housekeeping, ...changes];
  const open = due.filter((each) => (refusalOf(observed, each)?.retryAt ?? 0) <= observed.now);
  const independent = open.filter((each) => housekeeping.includes(each) && isIndependent(observed, each));
  const first = open.find((each) => !independent.includes(each));
  const [step, ...beside] = first ? [first, ...independent] : independent;
  const background = FEATURES.flatMap((feature) => feature.background?.(observed) ?? []);
  const isMidRun = step !== undefined && (housekeeping.includes(step) || step.kind === "AddLearner");
  return { step, beside, isMidRun, due, background, underWay };
}
