/** Asks the operator's own rules and intents what is due, carries that out on the model, and asks again. */
import { ANNOTATIONS } from "../api/names.js";
import type { Template } from "../api/spec.js";
import { formatTime } from "../api/time.js";
import { isStopped } from "../cluster/mode.js";
import type { Observation } from "../cluster/observation.js";
import { FeatureCalls } from "../controller/feature-calls.js";
import { dueStateChange } from "../controller/plan.js";
import { userSteps } from "../features/auth/plan.js";
import { upgradeBlocker, upgradeSteps } from "../features/backup/upgrade.js";
import { revisionToBegin } from "../features/rollout/begin.js";
import { revisionToTry, withTrial } from "../features/rollout/trial.js";
import { isSettled } from "../member/facts/fitness.js";
import type { Member } from "../member/facts/member.js";
import { isToBeRemoved } from "../member/facts/replacement.js";
import { currentJoiner, isOut, nextMemberName, ownVoters } from "../member/facts/roles.js";
import { reasonToDrop } from "../member/join/queue.js";
import { chooseNextLeader } from "../member/leadership.js";
import { pvcProposals } from "../member/pvcs.js";
import { isResizable } from "../member/resize.js";
import { outageWarning } from "../member/restarts.js";
import type { Intent } from "../plan/intent.js";
import { byPriority, type Proposal } from "../plan/proposal.js";
import type { Step } from "../plan/step.js";
import { nextWindow } from "../plan/window.js";
import type { Revision } from "../revision/revision.js";
import { isCanary } from "../revision/running.js";
import { trialInputs } from "../revision/trial.js";
import { changedFields } from "./fields.js";
import type { ClusterModel } from "./model.js";
import { plannedStep, stopSteps, type PlannedStep } from "./report.js";

/** Far more than nine members need to go through several versions. */
const MAX_TURNS = 3000;

/** The steps to report for what was carried out. It is empty for a record, and undefined if nothing was due. */
type Turn = PlannedStep[] | undefined;

/** The fields of the spec, by those of the template whose names differ. */
const SPEC_FIELDS: Partial<Record<keyof Template, string>> = {
  pod: "podTemplate",
  restart: "the restart annotation",
  clientAuth: "tls.clientAuth",
  serverCertificate: "tls.serverSecretName",
  tokens: "authentication",
  quota: "maintenance.quota",
  compaction: "maintenance.compaction",
};

function restartCause(observed: Observation, { member, revision, progress }: Intent & { kind: "Restart" }): string {
  const from = member.revision?.template;
  const to = revision.template;
  if (from && from.version !== to.version) return `on etcd ${to.version}`;
  const fields = changedFields(from, to, "").map(({ path }) => path.replace(/\..*/s, "") as keyof Template);
  const names = [...new Set(fields.filter((field) => field !== "storage"))].map((field) => SPEC_FIELDS[field] ?? field);
  if (names.length > 0) return `for ${new Intl.ListFormat("en-GB").format(names)}`;
  return progress.message.replace(`Restarting ${member.name} `, "").replace(outageWarning(observed), "").slice(0, -1);
}

/** The operator goes on without a feature that throws. A plan without it would be wrong. */
function askFeatures<T>(observed: Observation, ask: (features: FeatureCalls) => T): T {
  const features = new FeatureCalls(observed);
  const answer = ask(features);
  const [name, error] = Object.entries(features.failures)[0] ?? [];
  if (name) throw new Error(`Cannot plan ${name}: ${error}`);
  return answer;
}

function inPriorityOrder(observed: Observation): Intent[] {
  const rank = ({ priority = "Routine" }: Intent): Proposal => ({ priority });
  return askFeatures(observed, (features) => features.intents()).sort((a, b) => byPriority(rank(a), rank(b)));
}

export class Forecast {
  readonly steps: PlannedStep[] = [];
  /** Whether other work on the members is due while a rollout waits to begin. */
  hasRace = false;
  /** The template revisions for which a backup has been taken. */
  private readonly backedUp = new Set<string | undefined>();
  /** A wait for a window is reported only once a step follows it. */
  private readonly waits: PlannedStep[] = [];

  constructor(
    private readonly model: ClusterModel,
    private readonly acceptsTemplate: boolean,
  ) {}

  /** Goes on until nothing is due, and returns the observation of the cluster at rest. */
  run(): Observation {
    for (let turn = 0; turn < MAX_TURNS; turn++) {
      const observed = this.model.observe();
      const steps =
        this.storeRevision(observed) ?? this.record(observed) ?? this.runPods(observed) ?? this.changeMembers(observed);
      if (!steps) return observed;
      if (steps.length > 0) this.steps.push(...this.waits.splice(0), ...steps);
    }
    throw new Error("The plan does not come to an end. This is a bug in quorate: please report it with the manifest");
  }

  private storeRevision(observed: Observation): Turn {
    const { desired, revisions } = observed;
    const { name } = desired ?? {};
    observed.rolloutHold = this.backedUp.has(name) ? undefined : upgradeBlocker(observed, []);
    const next = [desired, revisionToBegin(observed)].find((revision) => revision && !(revision.name in revisions));
    if (!next || !this.acceptsTemplate) return undefined;
    this.model.storeRevision(next);
    return [];
  }

  private record(observed: Observation): Turn {
    const { model } = this;
    const { storedState, spec } = observed;
    const due = askFeatures(observed, (features) => dueStateChange(observed, features));
    const turnsAuthOff = !spec.auth.enabled && userSteps(observed).length > 0;
    const change = due?.change ?? (turnsAuthOff ? { users: undefined } : undefined);
    if (change) {
      model.storedState = { ...storedState, ...change };
      return [];
    }
    if (isStopped(observed)) return undefined;
    return firstTurn(pvcProposals(observed), ({ step }) => this.takeStep(observed, step));
  }

  private runPods(observed: Observation): Turn {
    const { model } = this;
    if (isStopped(observed)) {
      const running = observed.members.filter(({ pod }) => pod);
      for (const { name } of running) model.stopPod(name);
      return running.length > 0 ? stopSteps(running) : undefined;
    }
    const stopped = ownVoters(observed).filter(({ pod, pvc, loss }) => !pod && pvc?.deleting === false && !loss);
    for (const { name } of stopped) model.startPod(observed, name);
    return stopped.length > 0 ? stopped.map(({ name }) => plannedStep("Start", name)) : undefined;
  }

  private changeMembers(observed: Observation): Turn {
    if (isStopped(observed)) return this.passTrial(observed);
    if (!observed.hasQuorum) return this.awaitHealth(observed);
    const intents = inPriorityOrder(observed);
    return (
      this.removeLost(observed) ??
      this.prepareRollout(observed, intents) ??
      this.finishJoin(observed, intents) ??
      firstTurn(intents, (intent) => this.follow(observed, intent)) ??
      this.awaitHealth(observed) ??
      this.awaitWindow(observed) ??
      (this.model.advanceRotation() ? [] : undefined)
    );
  }

  private removeLost(observed: Observation): Turn {
    const out = observed.members.find((member) => isOut(observed, member));
    if (out) {
      this.model.remove(out.name);
      return [];
    }
    const lost = ownVoters(observed).find(({ loss, pvc, pod }) => loss ?? (pvc?.deleting !== false && !pod));
    return lost && this.remove(observed, lost, "its data is lost");
  }

  private finishJoin(observed: Observation, intents: Intent[]): Turn {
    const joiner = currentJoiner(observed);
    if (!joiner) return undefined;
    const wanted = intents.find((intent) => intent.kind === "Add")?.revision;
    const objection = joiner.state === "RollingBack" ? "its join failed" : reasonToDrop(observed, joiner, intents);
    if (objection || !wanted) return this.remove(observed, joiner, objection ?? "");
    // A canary holds no lock while it bakes, so a restart that is no part of the rollout goes first.
    const restart = isCanary(observed, joiner) && intents.find((intent) => intent.kind === "Restart");
    if (restart) return this.restart(observed, restart);
    const unhealthy = ownVoters(observed).length >= observed.replicas && this.awaitHealth(observed);
    if (unhealthy) return unhealthy;
    this.model.annotatePVC(joiner.name, { [ANNOTATIONS.revision]: wanted.name });
    this.model.promote(observed, joiner.name, wanted);
    const version = `on etcd ${wanted.template.version}`;
    if (!isCanary(observed, { ...joiner, revision: wanted })) return [plannedStep("Join", joiner.name, version)];
    const { auto, delaySeconds } = observed.spec.rollout.canary.promotion;
    const promotion = auto ? `after ${delaySeconds} s if it passes its gates` : "when you promote it";
    return [plannedStep("Canary", joiner.name, `${version}. It gets a vote ${promotion}`)];
  }

  private follow(observed: Observation, intent: Intent): Turn {
    if (intent.kind === "Add") return this.add(observed, intent.revision);
    if (intent.kind === "Remove")
      return this.remove(observed, intent.member, isToBeRemoved(observed, intent.member) ? intent.why : "");
    if (intent.kind === "Restart") return this.restart(observed, intent);
    if (intent.kind !== "Wait") return undefined;
    const { member } = intent.progress;
    if (intent.step) return this.takeStep(observed, intent.step);
    // A resize that has begun waits for the kubelet.
    return this.resize(
      observed,
      ownVoters(observed).find(({ name, pod }) => name === member && pod?.resources?.resizing),
    );
  }

  private resize(observed: Observation, member: Member | undefined): Turn {
    const { update } = observed;
    if (!member?.pod || !update || !isSettled(member) || !isResizable(observed, member)) return undefined;
    return this.model.resizePod(member.pod, update.template) ? [plannedStep("Resize", member.name)] : [];
  }

  /** etcd refuses a new member while a voter is down. */
  private add(observed: Observation, revision: Revision): Turn {
    if (ownVoters(observed).some(({ isHealthy }) => !isHealthy)) return undefined;
    this.model.addLearner(observed, nextMemberName(observed), revision);
    return [];
  }

  private remove(observed: Observation, member: Member, why: string): Turn {
    this.moveLeadership(observed, member);
    this.model.remove(member.name);
    return [plannedStep(member.isVoter ? "Remove" : "CancelJoin", member.name, why)];
  }

  private restart(observed: Observation, intent: Intent & { kind: "Restart" }): Turn {
    const { model } = this;
    const { member, revision } = intent;
    const isOutage = member.isHealthy && outageWarning(observed) !== "";
    this.moveLeadership(observed, member);
    model.annotatePVC(member.name, { [ANNOTATIONS.revision]: revision.name });
    model.startPod(model.observe(), member.name);
    return [plannedStep("Restart", member.name, restartCause(observed, intent), isOutage)];
  }

  private moveLeadership(observed: Observation, member: Member): void {
    if (member.isLeader) this.model.etcd.leader = chooseNextLeader(observed, member)?.name;
  }

  private takeStep(observed: Observation, step: Step | undefined): Turn {
    const { model } = this;
    if (!step) return undefined;
    const { storedState } = observed;
    if (step.kind === "RecordMember" && !step.labels) {
      model.annotatePVC(step.member.name, step.annotations);
      return [];
    }
    if (step.kind === "ResizePod" || step.kind === "FinishResize") return this.resize(observed, step.member);
    if (step.kind === "GrowPVC") {
      model.growPVC(step.member.name, step.size);
      return [plannedStep("GrowVolume", step.member.name, step.size)];
    }
    if (step.kind === "EnableDowngrade") {
      model.etcd.downgrade = step.minor;
      return [plannedStep("Downgrade", undefined, `3.${step.minor}`)];
    }
    if (step.kind !== "CancelDowngrade" || storedState.downgrade === undefined) return undefined;
    model.etcd.downgrade = undefined;
    model.storedState = { ...storedState, downgrade: undefined };
    return [];
  }

  private awaitHealth(observed: Observation): Turn {
    const down = ownVoters(observed).filter((voter) => !isSettled(voter) && voter.pod && voter.revision);
    for (const member of down) this.model.recover(member);
    return down.length > 0 ? down.map(({ name }) => plannedStep("Wait", name, "to be healthy")) : undefined;
  }

  /** A trial and a backup take no lock, so members join and leave meanwhile. */
  private prepareRollout(observed: Observation, intents: Intent[]): Turn {
    const turn = this.passTrial(observed) ?? this.backUp(observed);
    this.hasRace ||= turn !== undefined && intents.some(({ kind }) => ["Add", "Remove", "Restart"].includes(kind));
    return turn;
  }

  private passTrial(observed: Observation): Turn {
    const { template } = revisionToTry(observed) ?? {};
    if (!template) return undefined;
    const trials = withTrial(observed, { inputs: trialInputs(template), result: "Passed" });
    this.model.storedState = { ...observed.storedState, trials };
    return [plannedStep("CheckOptions", undefined, `etcd ${template.version}`)];
  }

  private awaitWindow(observed: Observation): Turn {
    const opening = nextWindow(observed);
    if (opening === undefined || opening === Infinity) return undefined;
    this.model.now = opening;
    this.waits.push(plannedStep("Wait", undefined, `the maintenance window that opens at ${formatTime(opening)}`));
    return [];
  }

  private backUp(observed: Observation): Turn {
    const { desired } = observed;
    if (upgradeSteps(observed).length === 0) return undefined;
    this.backedUp.add(desired?.name);
    return [plannedStep("Backup")];
  }
}

function firstTurn<T>(items: T[], take: (item: T) => Turn): Turn {
  for (const item of items) {
    const turn = take(item);
    if (turn) return turn;
  }
  return undefined;
}
