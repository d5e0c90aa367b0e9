import type { Logger } from "pino";
import { act } from "../act/act.js";
import { Links } from "../etcd/links.js";
import type { KubeApi } from "../kube/api.js";
import type { Objects, Store } from "../kube/store.js";
import { keepRefusalsOf, NO_MEMORY, remember, type Memory, type Outcome } from "../model/memory.js";
import { keyOf, needsLiveRead, subjectOf, type Step } from "../model/step.js";
import { UnreadableSpec } from "../observe/cluster.js";
import type { Details } from "../observe/details.js";
import { observe, type Scene } from "../observe/observe.js";
import { plan, type Plan } from "../plan/plan.js";
import { isRolloutPending } from "../plan/rollout-record.js";
import { statusOf } from "../status/status.js";
import { afterHandover, follow, trailOf, type Trail } from "../status/trail.js";
import { Unlabelled } from "../observe/unlabelled.js";
import { unreadableStatus } from "../status/unreadable.js";
import { Reporter } from "./reporter.js";
import type { RolloutSlots } from "./rollout-slots.js";
import { Auditor } from "../observe/auditor.js";
import type { Jobs } from "../act/jobs.js";
import type { Metrics } from "./metrics.js";
import type { Mood, Pace } from "./pace.js";

export interface Surroundings {
  api: KubeApi;
  store: Store;
  jobs: Jobs;
  details: Details;
  slots?: RolloutSlots;
  metrics: Metrics;
  pace: Pace;
  clusterDomain: string;
  monitorLabels: Record<string, string>;
  isLeading: () => boolean;
}

const QUICK_FOR_MS = 10_000;

/** The loop of one EtcdCluster: observe, decide, take one step, report. */
export class Reconciler {
  private readonly links = new Links();
  private readonly auditor = new Auditor(this.links);
  private readonly reporter: Reporter;
  private readonly unlabelled: Unlabelled;
  private memory: Memory = NO_MEMORY;
  private knownMembers: string[] = [];
  private trail?: Trail;
  private lastStepAt = 0;

  constructor(
    private readonly key: string,
    private readonly world: Surroundings,
    private readonly log: Logger,
  ) {
    this.reporter = new Reporter(world.api, log);
    this.unlabelled = new Unlabelled(world.api);
  }

  /** One pass. It gives the milliseconds until the next. */
  async pass(cached: Objects): Promise<number> {
    const mood = await this.reconcile(cached).catch(async (error: unknown): Promise<Mood> => {
      if (!(error instanceof UnreadableSpec)) throw error;
      await this.reporter.status(cached.cluster, unreadableStatus(cached.cluster, error.message));
      return "AtRest";
    });
    const delay = this.world.pace.delayOf(this.key, mood === "Stepped" ? "Changing" : mood);
    this.links.restFor(delay);
    return mood === "Stepped" ? 0 : delay;
  }

  close(): Promise<void> {
    this.world.metrics.forget(this.key);
    this.world.pace.forget(this.key);
    return this.links.close();
  }

  private async reconcile(cached: Objects): Promise<Mood | "Stepped"> {
    let [scene, decided] = await this.decide(cached);
    // An object that is taken back from a cache that does not show the deletion yet would be collected after all.
    if (decided.step && (needsLiveRead(decided.step) || scene.observation.isOrphaned)) {
      const live = await this.world.store.live(this.key);
      if (live?.cluster.metadata.uid !== cached.cluster.metadata.uid) return "Changing";
      this.unlabelled.forget();
      [scene, decided] = await this.decide(live);
    }
    if (!this.world.isLeading()) return "Waiting";
    this.memory = keepRefusalsOf(scene.observation.memory, decided.due);
    const outcome = decided.step && (await this.take(scene, decided.step));
    // Chores come in quick runs, and status speaks of where a run ends.
    const isMidRun = decided.isChore && decided.step && !this.memory.refusals[keyOf(decided.step)];
    const isAtRest = !isMidRun && (await this.report(scene, decided));
    if (outcome) return outcome.kind === "Stale" ? "Changing" : "Stepped";
    return this.moodOf(isAtRest, decided);
  }

  private moodOf(isAtRest: boolean, { due }: Plan): Mood {
    if (isAtRest && due.length === 0) return "AtRest";
    return Date.now() - this.lastStepAt < QUICK_FOR_MS ? "Changing" : "Waiting";
  }

  private async decide(objects: Objects): Promise<[Scene, Plan]> {
    const { details, clusterDomain, monitorLabels, slots, store } = this.world;
    const scene = await observe(objects, this.memory, {
      details,
      clusterDomain,
      monitorLabels,
      links: this.links,
      auditor: this.auditor,
      unlabelled: this.unlabelled,
      knownMembers: this.knownMembers,
      backups: store.backups(this.key),
    });
    this.knownMembers = scene.observation.members.map(({ name }) => name);
    this.trail ??= trailOf(scene.observation.cluster.lastStatus);
    const mayRollOut = !slots || !isRolloutPending(scene.observation) || slots.isFreeFor(this.key);
    const observation = { ...scene.observation, mayRollOut };
    return [{ ...scene, observation }, plan(observation)];
  }

  private async take(scene: Scene, step: Step): Promise<Outcome> {
    const { api, jobs, slots } = this.world;
    const work = (): Promise<Outcome> => act({ ...scene, api, jobs, links: this.links }, step);
    const isRolling = step.kind === "WriteLedger" && step.ledger.rollout?.state === "Rolling";
    const outcome = await (slots && isRolling ? slots.holding(this.key, work) : work());
    this.world.metrics.stepped(this.key, step, outcome);
    const log = this.log.child({ member: subjectOf(step), step: step.kind });
    const isRepeat = this.memory.refusals[keyOf(step)] !== undefined;
    this.memory = remember(this.memory, step, outcome, Date.now());
    if (outcome.kind === "Refused")
      log[isRepeat ? "debug" : "warn"](`${outcome.by} refused ${keyOf(step)}: ${outcome.words}`);
    if (outcome.kind !== "Done") return outcome;
    log.info(keyOf(step));
    this.lastStepAt = Date.now();
    if (step.kind === "MoveLeader") this.trail = afterHandover(this.trail ?? {}, step.to.name);
    await this.reporter.events(scene.objects.cluster, step.notices ?? []);
    return outcome;
  }

  /** Says whether the cluster is at rest. */
  private async report(scene: Scene, decided: Plan): Promise<boolean> {
    const { observation, objects } = scene;
    const status = statusOf({ ...observation, memory: this.memory }, decided);
    this.world.metrics.looked(this.key, { scene, status });
    if (this.world.isLeading()) {
      await this.reporter.status(objects.cluster, status);
      const { trail, notices } = follow(this.trail ?? {}, status, observation.now);
      this.trail = trail;
      await this.reporter.events(objects.cluster, notices);
    }
    return status.phase === "Running" || status.phase === "Stopped";
  }
}
