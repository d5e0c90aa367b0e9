/** The real election and the real handover, on a model of the API server and a virtual clock. */
import { setImmediate as settled } from "node:timers/promises";
import { afterEach, expect, jest, test } from "@jest/globals";
import fc from "fast-check";
import { Shard } from "../../src/controller/shard.js";
import { Election } from "../../src/kube/election.js";
import { KubeError } from "../../src/kube/errors.js";
import { KubeObject } from "../../src/kube/kinds.js";
import { parseSelector } from "../../src/kube/selector.js";

/** Two replicas of one shard, a second shard, and a third whose selector overlaps both by mistake. */
const OPERATORS = [
  ["a", "shard=a"],
  ["a", "shard=a"],
  ["b", "shard=b"],
  ["c", "shard in (a,b,c)"],
] as const;

afterEach(() => jest.useRealTimers());

class Kubernetes {
  readonly leases = new Map<string, any>();
  cluster = KubeObject.parse({ metadata: { name: "demo", uid: "u", resourceVersion: "1", labels: { shard: "a" } } });
  private version = 1;

  /** The next version of an object, if the write was made on its current one. */
  next(old: any, on: string | undefined, change: object, metadata = {}) {
    if (on !== old?.metadata.resourceVersion) throw new KubeError(409, "Conflict", "");
    return { ...old, ...change, metadata: { ...old?.metadata, ...metadata, resourceVersion: String(++this.version) } };
  }

  label(shard: string) {
    this.cluster = this.next(this.cluster, this.cluster.metadata.resourceVersion, {}, { labels: { shard } });
  }
}

/** One process. Each call is committed at one moment and answered at a later one, and its cache lags. */
class Operator {
  readonly election: Election;
  readonly shard: Shard;
  readonly commits: (() => void)[] = [];
  readonly replies: (() => void)[] = [];
  /** Ends the pass that is under way. */
  endPass?: () => void;
  private cached: KubeObject;
  private readonly busy = new Set<string>();

  constructor(
    private readonly kubernetes: Kubernetes,
    readonly index: number,
  ) {
    const [name, selector] = OPERATORS[index]!;
    const { leases } = kubernetes;
    const writeLease = (on, spec) => leases.set(name, kubernetes.next(leases.get(name), on, { spec })).get(name);
    const api: any = {
      get: (place) => this.call(() => leases.get(place.name)),
      create: (_, { spec }) => this.call(() => writeLease(undefined, spec)),
      merge: (_, { metadata, spec }) => this.call(() => writeLease(metadata.resourceVersion, spec)),
      setStatus: (_, __, status, on) =>
        this.call(() => (kubernetes.cluster = kubernetes.next(kubernetes.cluster, on, { status }))).then(this.take),
    };
    this.cached = kubernetes.cluster;
    const onError = () => undefined;
    this.election = new Election(api, { namespace: "ns", name, identity: `pod-${index}`, onError });
    const options = { selector: parseSelector(selector), election: this.election, onError };
    this.shard = new Shard(api, { ...options, cachedCluster: () => this.cached });
  }

  /** Whether a write to the cluster's objects would be sent now. */
  get acts() {
    return this.endPass !== undefined && this.election.term !== undefined;
  }

  readonly take = (cluster: KubeObject) => {
    if (Number(cluster.metadata.resourceVersion) > Number(this.cached.metadata.resourceVersion)) this.cached = cluster;
    return cluster;
  };

  watch = () => this.take(this.kubernetes.cluster);
  campaign = () => this.oneAtATime("campaign", () => this.election.campaign());
  settle = () => this.oneAtATime("settle", () => this.shard.settle("ns/demo"));
  commit = () => this.commits.shift()?.();
  reply = () => this.replies.shift()?.();

  beginPass = () => {
    if (this.endPass || !this.shard.currentAssignment("ns/demo")) return;
    void this.shard.during("ns/demo", () => new Promise<void>((end) => (this.endPass = end)));
  };

  finishPass = () => {
    this.endPass?.();
    this.endPass = undefined;
  };

  /** All that a healthy process does in a moment, but for ending its pass. */
  async run() {
    for (const work of [this.watch, this.campaign, this.settle]) {
      work();
      do {
        this.commit();
        this.reply();
        await settled();
      } while (this.commits.length + this.replies.length > 0);
    }
    this.beginPass();
  }

  private oneAtATime(name: string, work: () => Promise<unknown>) {
    if (this.busy.has(name)) return;
    this.busy.add(name);
    void work()
      .catch((error) => expect(error).toMatchObject({ code: 409 }))
      .finally(() => this.busy.delete(name));
  }

  private call<T>(effect: () => T) {
    return new Promise<T>((resolve, reject) =>
      this.commits.push(() => {
        try {
          this.replies.push(resolve.bind(null, effect()));
        } catch (error) {
          this.replies.push(() => reject(error as Error));
        }
      }),
    );
  }
}

const MOVES = ["watch", "campaign", "settle", "commit", "reply", "beginPass", "finishPass"] as const;
const who = fc.nat(OPERATORS.length - 1);
const event = fc.oneof(
  { weight: 8, arbitrary: fc.tuple(fc.constantFrom(...MOVES), who) },
  { weight: 8, arbitrary: fc.tuple(fc.constant("run" as const), who) },
  { weight: 4, arbitrary: fc.tuple(fc.constant("wait" as const), fc.constantFrom(1, 4, 9, 16)) },
  { weight: 2, arbitrary: fc.tuple(fc.constant("label" as const), fc.nat(2)) },
  { weight: 1, arbitrary: fc.tuple(fc.constant("die" as const), who) },
);
const schedule = fc.array(event, { maxLength: 80, size: "max" });

async function play(events: (readonly [string, number])[]) {
  jest.useFakeTimers({ doNotFake: ["setImmediate", "nextTick", "queueMicrotask"] });
  const kubernetes = new Kubernetes();
  const operators = OPERATORS.map((_, index) => new Operator(kubernetes, index));
  const acting = () => operators.filter(({ acts }) => acts).map(({ index }) => index);
  for (const [kind, n] of events) {
    jest.advanceTimersByTime(kind === "wait" ? n * 1000 : 1);
    if (kind === "label") kubernetes.label("abc"[n]!);
    else if (kind === "die") {
      // What a dead process has sent may still commit.
      const sent = operators[n]!.commits;
      operators[n] = new Operator(kubernetes, n);
      operators[n].commits.push(...sent);
    } else if (kind !== "wait") await operators[n]![kind]();
    await settled();
    if (acting().length > 1) throw new Error(`Two operators act at once: ${acting().join()}`);
  }

  // Only the operator that the label names lives on. Whoever had the cluster, it must get it.
  kubernetes.label("b");
  const heir = operators[2]!;
  for (let second = 0; second < 20; second++) {
    jest.advanceTimersByTime(1000);
    heir.finishPass();
    await settled();
    await heir.run();
  }
  expect(acting()).toEqual([2]);
}

const check = () => fc.assert(fc.asyncProperty(schedule, play), { seed: 1, numRuns: 300, endOnFailure: true });

test("two operators never act on a cluster at once, and the one that its label names gets it", check);

test.each([
  ["take any term for ended", Election.prototype, "hasEnded", async () => true],
  ["do not wait for a pass to end", Shard.prototype, "during", (_, work) => work()],
])("the handover fails if we %s", async (_, prototype: any, method, broken) => {
  const spy = jest.spyOn(prototype, method).mockImplementation(broken as any);
  const failure = await check().catch((error) => error.cause);
  spy.mockRestore();
  expect(failure?.message).toMatch("Two operators act at once");
});
