/** The loop on a virtual clock, with writes that hang or do not last. */
import { afterEach, beforeEach, expect, jest, test } from "@jest/globals";
import { Loop } from "../../src/controller/loop.js";
import { stepKey } from "../../src/plan/step.js";
import * as g from "../given.js";

beforeEach(() => void jest.useFakeTimers({ now: g.NOW }));
afterEach(() => void jest.useRealTimers());

const sleep = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));
const services = (...names: string[]) =>
  g.seeing({ outOfDate: names.map((name) => ({ action: "Apply", kind: "Service", name })) });

class Cluster {
  changes: g.Change[] = [];
  steps: { key: string; at: number }[] = [];
  status: any;
  woken = 0;
  readMs = 0;
  act: (step) => Promise<any> = async () => ({ kind: "Done" });
  report = async (status) => void (this.status = status);

  private readonly loop = new Loop({
    now: () => Date.now(),
    isLeading: () => true,
    wake: () => this.woken++,
    look: async (_, memory) => {
      const last = (world) => Object.assign(world.cluster, { lastStatus: this.status });
      const observed = { ...g.given(g.voters(3), last, ...this.changes, g.remembering(memory)), now: Date.now() };
      await sleep(this.readMs);
      const act = (step) => {
        if (step.kind === "CheckHashes") return Promise.resolve({ kind: "Done" });
        this.steps.push({ key: stepKey(step), at: Date.now() - g.NOW });
        return this.act(step);
      };
      return { observed, act, report: (status) => this.report(status), record: async () => {} };
    },
  });

  async runFor(ms: number) {
    const end = Date.now() + ms;
    const running = (async () => {
      while (Date.now() < end) await sleep((await this.loop.reconcile()) === "Stepped" ? 10 : 200);
    })();
    await jest.advanceTimersByTimeAsync(ms + 1000);
    await running;
  }

  times = (key: string) => this.steps.filter((step) => step.key === key).map(({ at }) => at);
  condition = (type: string) => this.status.conditions.find((each) => each.type === type);
}

const hangsForServices = async ({ change }) =>
  change ? sleep(10_000).then(() => ({ kind: "Refused", by: "Kubernetes", message: "timeout" })) : { kind: "Done" };

test("a Pod is recreated at once while writes to Services hang, and each is sent once at a time", async () => {
  const cluster = new Cluster();
  cluster.act = hangsForServices;
  cluster.changes = [services("demo-0", "demo-1", "demo-2")];
  await cluster.runFor(2000);
  const deletedAt = Date.now() - g.NOW;
  cluster.changes.push(g.withoutPod("demo-1"));
  await cluster.runFor(100);
  expect(cluster.times("StartPod demo-1")[0] - deletedAt).toBeLessThan(10);
  cluster.changes.pop();
  await cluster.runFor(25_000);
  expect(cluster.times("Apply Service demo-1").map((ms) => Math.round(ms / 10_000))).toEqual([0, 2]);
  expect(cluster.woken).toBe(3);
  expect(cluster.condition("ApplyResources").message).toContain('Kubernetes refused "Apply Service demo-0": timeout');
});

test("status shows a new generation only once its writes have ended or been refused", async () => {
  const cluster = new Cluster();
  cluster.act = hangsForServices;
  await cluster.runFor(100);
  cluster.changes = [services("demo-0"), (world) => (world.cluster.generation = 2)];
  await cluster.runFor(5000);
  expect([cluster.status.observedGeneration, cluster.condition("Ready").observedGeneration]).toEqual([1, 1]);
  await cluster.runFor(6000);
  expect(cluster.status).toMatchObject({ observedGeneration: 2, reason: "ApplyResourcesFailed" });
});

test("status reports a change of the membership, however quickly it is done", async () => {
  const cluster = new Cluster();
  cluster.changes = [g.etcdMember("demo-1", { peerURLs: ["https://old:2380"] })];
  await cluster.runFor(1);
  expect(cluster.condition("Progressing").reason).toBe("UpdatingPeerURL");
});

test("a write of the status that hangs delays no step for long", async () => {
  const cluster = new Cluster();
  let reports = 0;
  cluster.report = () => (reports++, sleep(10_000) as Promise<undefined>);
  await cluster.runFor(1000);
  cluster.changes = [g.withoutPod("demo-1")];
  await cluster.runFor(100);
  expect([cluster.times("StartPod demo-1")[0] < 2100, reports]).toEqual([true, 1]);
});

test("a step that ends during an observation is not started again on that observation", async () => {
  const cluster = new Cluster();
  cluster.changes = [g.withoutPod("demo-1"), g.withoutPVC("demo-1")];
  cluster.readMs = 400;
  cluster.act = async () => {
    await sleep(600);
    cluster.changes = [g.withoutPod("demo-1"), g.withoutPVC("demo-1"), g.removed("demo-1"), g.wants(2)];
    return { kind: "Done" };
  };
  await cluster.runFor(3000);
  expect(cluster.times("RemoveMember demo-1")).toHaveLength(1);
});

test("a write that is undone backs off further and further, and status names the object", async () => {
  const cluster = new Cluster();
  cluster.changes = [services("demo-client")];
  await cluster.runFor(300_000);
  const times = cluster.times("Apply Service demo-client");
  const pauses = times.slice(10).map((at, i) => Math.round((at - times[i + 9]) / 1000));
  expect(pauses).toEqual([1, 2, 4, 8, 16, 32, 60, 60, 60]);
  expect(cluster.condition("ApplyResources").message).toMatch(/^"Apply Service demo-client" keeps being undone/);

  cluster.changes.push((world) => (world.cluster.generation = 2));
  await cluster.runFor(1);
  expect(cluster.times("Apply Service demo-client")).toHaveLength(times.length + 1);
});

test("so does one that another controller undoes a moment later", async () => {
  const cluster = new Cluster();
  cluster.changes = [services("demo-client")];
  cluster.act = async () => {
    cluster.changes = [];
    setTimeout(() => (cluster.changes = [services("demo-client")]), 500);
    return { kind: "Done" };
  };
  await cluster.runFor(120_000);
  expect(cluster.steps.length).toBeLessThan(20);
});
