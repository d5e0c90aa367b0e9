/** The loop of one EtcdCluster: observe, decide, take a step, report. The simulator runs this too. */
import type { Status } from "../api/status.js";
import type { Plan } from "../plan/intent.js";
import { NO_MEMORY, type Memory } from "../plan/memory.js";
import type { Observation } from "../cluster/observation.js";
import { forgetAllBut, remember, type Outcome } from "../plan/outcome.js";
import { keyOf, needsLiveRead, type ClusterEvent, type Step } from "../plan/step.js";
import { afterHandover, followIncidents, trailOf, type Trail } from "./incidents.js";
import { plan } from "./plan.js";
import type { PassResult } from "./requeue-delays.js";
import { statusOf } from "./status.js";

/** One look at a cluster, and the means to act on what it showed. */
export interface Look {
  observed: Observation;
  act: (step: Step) => Promise<Outcome>;
  report: (status: Status) => Promise<void>;
  record: (events: ClusterEvent[]) => Promise<void>;
}

export interface LoopClients {
  /** It gives nothing if the EtcdCluster is gone, or is another one by now. */
  look: (from: "Cache" | "Live", memory: Memory, knownMembers: string[]) => Promise<Look | undefined>;
  now: () => number;
  isLeading: () => boolean;
  stepped?: (step: Step, outcome: Outcome, wasRefused: boolean) => void;
}

type Turn = Look & { plan: Plan };

const QUICK_FOR_MS = 10_000;
/** A cache can be behind a live read, so a member that one look lacks is still looked up by name for this long. */
const KNOWN_FOR_MS = 10_000;

export class Loop {
  memory: Memory = NO_MEMORY;
  /** When each member was last seen. */
  private readonly seenAt = new Map<string, number>();
  private incidents?: Trail;
  private lastStepAt = 0;

  constructor(private readonly clients: LoopClients) {}

  async pass(): Promise<PassResult | "Stepped"> {
    const turn = await this.decideSafely();
    if (!turn) return "Changing";
    if (!this.clients.isLeading()) return "Waiting";
    const { step, beside, due, background, isMidRun } = turn.plan;
    this.memory = forgetAllBut(turn.observed.memory, due);
    for (const each of background) await this.start(turn, each);
    const outcomes = await this.takeAll(turn, step ? [step, ...beside] : []);
    const runsOn = step && isMidRun && !this.memory.refusals[keyOf(step)];
    const isAtRest = !runsOn && (await this.report(turn, turn.plan));
    if (step) return outcomes.every(({ kind }) => kind === "Stale") ? "Changing" : "Stepped";
    if (isAtRest && due.length === 0) return "AtRest";
    return this.expectsNews(turn.observed) ? "Changing" : "Waiting";
  }

  /** Until a Pod has an address, the next news comes from Kubernetes, whose watch starts a pass by itself. */
  private expectsNews({ members }: Observation): boolean {
    return this.clients.now() - this.lastStepAt < QUICK_FOR_MS && !members.some(({ pod }) => pod && !pod.ip);
  }

  /** A step that a stale cache could make harmful is planned again from live reads. */
  private async decideSafely(): Promise<Turn | undefined> {
    const turn = await this.decide("Cache");
    if (!turn?.plan.step) return turn;
    // An object that is taken back from a cache that does not show the deletion yet would be collected after all.
    const isInDoubt = [turn.plan.step, ...turn.plan.beside].some(needsLiveRead) || turn.observed.isOrphaned;
    return isInDoubt ? await this.decide("Live") : turn;
  }

  private async decide(from: "Cache" | "Live"): Promise<Turn | undefined> {
    const look = await this.clients.look(from, this.memory, [...this.seenAt.keys()]);
    if (!look) return undefined;
    const { members, staged, now } = look.observed;
    for (const { name } of [...members, ...staged]) this.seenAt.set(name, now);
    for (const [name, at] of this.seenAt) if (now - at > KNOWN_FOR_MS) this.seenAt.delete(name);
    this.incidents ??= trailOf(look.observed.cluster.lastStatus);
    return Object.assign(look, { plan: plan(look.observed) });
  }

  private async start({ act }: Look, step: Step): Promise<void> {
    const outcome = await act(step);
    if (outcome.kind === "Done") this.memory = { ...this.memory, ...outcome.memory };
  }

  /** No write outlives its pass, even if another one fails. */
  private async takeAll(look: Look, steps: Step[]): Promise<Outcome[]> {
    const taken = steps.map((step) => this.take(look, step));
    await Promise.allSettled(taken);
    return Promise.all(taken);
  }

  private async take({ act, record }: Look, step: Step): Promise<Outcome> {
    const outcome = await act(step);
    this.clients.stepped?.(step, outcome, keyOf(step) in this.memory.refusals);
    this.memory = remember(this.memory, step, outcome, this.clients.now());
    if (outcome.kind !== "Done") return outcome;
    this.lastStepAt = this.clients.now();
    if (step.kind === "MoveLeader") this.incidents = afterHandover(this.incidents ?? {}, step.to.name);
    await record(step.events ?? []);
    return outcome;
  }

  /** Says whether the cluster is at rest. */
  private async report({ observed, report, record }: Look, decided: Plan): Promise<boolean> {
    const status = statusOf({ ...observed, memory: this.memory }, decided);
    if (this.clients.isLeading()) {
      await report(status);
      const { trail, events } = followIncidents(this.incidents ?? {}, status, observed.now);
      this.incidents = trail;
      await record(events);
    }
    return status.phase === "Running" || status.phase === "Stopped";
  }
}
