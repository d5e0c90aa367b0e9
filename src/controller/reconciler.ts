/** Gives the loop of one EtcdCluster the real Kubernetes and the real etcd. */
import type { Logger } from "pino";
import type { Status } from "../api/status.js";
import type { Clients, Context } from "../cluster/context.js";
import { UnreadableSpec } from "../cluster/observe/cluster.js";
import { observeCluster } from "../cluster/observe/observe.js";
import { Unlabelled } from "../cluster/observe/unlabelled.js";
import type { Outcome } from "../plan/outcome.js";
import { keyOf, subjectOf, type Step, type StepOf } from "../plan/step.js";
import { EtcdError, type EtcdErrorKind } from "../etcd/errors.js";
import { HEALTH_EVERY_MS, HealthWatch } from "../etcd/health-watch.js";
import { Links } from "../etcd/links.js";
import { hasCode, KubeError } from "../kube/errors.js";
import type { KubeObject } from "../kube/kinds.js";
import { ACTORS, FEATURES } from "./features.js";
import { Loop, type LoopClients } from "./loop.js";
import type { Metrics } from "./metrics.js";
import { Reporter } from "./reporter.js";
import type { PassResult, RequeueDelays } from "./requeue-delays.js";
import type { Hold } from "./shard.js";
import { unreadableStatus } from "./unreadable.js";

/** What all clusters share. */
export interface Shared extends Omit<Clients, "links" | "unlabelled"> {
  metrics: Metrics;
  delays: RequeueDelays;
  isLeading: () => boolean;
  /** Starts a pass over that cluster at once. */
  wake: (key: string) => void;
}

/** These mean that the step was done before. The next pass will see that. */
const ALREADY_DONE: EtcdErrorKind[] = ["PeerURLExists", "MemberNotFound", "NotALearner"];

function outcomeOf(error: unknown): Outcome {
  if (error instanceof EtcdError)
    return ALREADY_DONE.includes(error.kind)
      ? { kind: "Stale" }
      : { kind: "Refused", by: "etcd", message: error.message };
  if (!(error instanceof KubeError)) throw error;
  if (hasCode(error, 404, 409) || error.message.includes("metadata.uid: Invalid value")) return { kind: "Stale" };
  return { kind: "Refused", by: "Kubernetes", message: error.message, isInvalid: hasCode(error, 400, 422) };
}

/** Carries out one step. A refusal is an outcome, and no error. */
async function act<Kind extends Step["kind"]>(context: Context, step: StepOf<Kind> & { kind: Kind }): Promise<Outcome> {
  try {
    return { kind: "Done", memory: (await ACTORS[step.kind](context, step)) ?? undefined };
  } catch (error) {
    return outcomeOf(error);
  }
}

export class Reconciler {
  private readonly clients: Clients;
  private readonly reporter: Reporter;
  private readonly loop: Loop;
  private readonly health: HealthWatch;

  constructor(
    private readonly key: string,
    readonly hold: Hold,
    private readonly shared: Shared,
    private readonly log: Logger,
  ) {
    this.clients = { ...shared, links: new Links(), unlabelled: new Unlabelled(shared.api) };
    this.reporter = new Reporter(shared.api, log);
    this.health = new HealthWatch(() => shared.wake(key));
    this.loop = new Loop({ look: this.look, now: Date.now, isLeading: shared.isLeading, stepped: this.stepped });
  }

  /** One pass. It gives the milliseconds until the next. */
  async pass(cluster: KubeObject): Promise<number> {
    const result = await this.loop.pass().catch(async (error: unknown): Promise<PassResult> => {
      if (!(error instanceof UnreadableSpec)) throw error;
      await this.report(cluster, unreadableStatus(cluster, error.message));
      return "AtRest";
    });
    const delay = this.shared.delays.delayOf(this.key, result === "Stepped" ? "Changing" : result);
    this.rest(result, delay);
    return result === "Stepped" ? 0 : delay;
  }

  close(): void {
    this.shared.metrics.forget(this.key);
    this.shared.delays.forget(this.key);
    this.health.stop();
    this.clients.links.close();
  }

  /** In a large fleet the next pass is far off, and trouble must not wait for it. */
  private rest(result: PassResult | "Stepped", ms: number): void {
    const { links } = this.clients;
    const endpoint = links.clientOf(links.names[0])?.endpoint;
    links.restFor(ms);
    if (result !== "AtRest" || !endpoint) this.health.reset();
    else if (ms > 2 * HEALTH_EVERY_MS) this.health.start(endpoint);
    else this.health.stop();
  }

  private report(cluster: KubeObject, status: Partial<Status>): Promise<void> {
    return this.reporter.status(cluster, { ...status, operator: this.hold.term });
  }

  private readonly look: LoopClients["look"] = async (from, memory, knownMembers) => {
    const { store, unlabelled } = this.clients;
    const objects = from === "Live" ? await store.live(this.key) : store.cached(this.key);
    if (objects?.cluster.metadata.uid !== this.hold.uid) return undefined;
    if (from === "Live") unlabelled.forget();
    const context = await observeCluster(this.clients, objects, memory, knownMembers);
    for (const feature of FEATURES) Object.assign(context.observed, await feature.observe?.(context));
    return {
      observed: context.observed,
      act: (step) => act(context, step),
      record: (events) => this.reporter.events(objects.cluster, events),
      report: (status) => {
        this.shared.metrics.looked(this.key, { ...context, status });
        return this.report(objects.cluster, status);
      },
    };
  };

  private readonly stepped: LoopClients["stepped"] = (step, outcome, wasRefused) => {
    this.shared.metrics.stepped(this.key, step, outcome);
    const log = this.log.child({ member: subjectOf(step), step: step.kind });
    if (outcome.kind === "Done") log.info(keyOf(step));
    if (outcome.kind === "Refused")
      log[wasRefused ? "debug" : "warn"](`${outcome.by} refused ${keyOf(step)}: ${outcome.message}`);
  };
}
