import { expect, test } from "@jest/globals";
import type { Outcome } from "../../src/plan/outcome.js";
import { stepKey } from "../../src/plan/step.js";
import { Loop } from "../../src/controller/loop.js";
import * as g from "../given.js";

const done = async () => ({ kind: "Done" as const });

function loopOn(observe, act: (step) => Promise<Outcome> = done) {
  const look = async (from) => ({ observed: observe(from), act, report: async () => {}, record: async () => {} });
  return new Loop({ look, now: () => g.NOW, isLeading: () => true, wake: () => {} });
}

/** The steps of one pass, with these objects in the cache and those in the API server. */
async function stepsWith(cached: g.Change[], live: g.Change[]) {
  const steps: string[] = [];
  const act = (step) => (steps.push(stepKey(step)), done());
  await loopOn((from) => g.given(...(from === "Live" ? live : cached)), act).reconcile();
  return steps.filter((key) => key !== "CheckHashes");
}

test("a destructive step is taken only if live reads lead to it too", async () => {
  const lost = [g.voters(3), g.withoutPod("demo-1"), g.withoutPVC("demo-1")];
  expect([await stepsWith(lost, lost), await stepsWith(lost, [g.voters(3)])]).toEqual([["RemoveMember demo-1"], []]);
});

test("a live read that fails stops only the steps that need it", async () => {
  const outOfDate = [{ action: "Delete", kind: "Service", name: "demo-9" }];
  const steps: string[] = [];
  const act = (step) => (steps.push(stepKey(step)), done());
  const reconcile = (...changes: g.Change[]) =>
    loopOn((from) => {
      if (from === "Live") throw new Error("no list");
      return g.given(g.voters(3), g.seeing({ outOfDate }), ...changes);
    }, act).reconcile();
  await expect(reconcile()).rejects.toThrow("no list");
  await reconcile(g.withoutPod("demo-1"));
  expect(steps.filter((key) => key !== "CheckHashes")).toEqual(["StartPod demo-1"]);
});

test("a joiner is asked again soon only once its Pod has an address", async () => {
  const addressed: g.Change = ({ pods }) => pods.forEach((pod, n) => (pod.ip = `10.0.0.${n + 1}`));
  const resultWith = async (joiner: g.Change) => {
    let observed = g.given(g.voters(3), g.wants(4), g.planned("demo-3"));
    const loop = loopOn(() => observed);
    await loop.reconcile();
    observed = g.given(g.voters(3), g.wants(4), g.starting("demo-3"), addressed, joiner);
    return loop.reconcile();
  };
  const results = [undefined, "10.0.0.4"].map((ip) => resultWith(g.pod("demo-3", { ip })));
  expect(await Promise.all(results)).toEqual(["Waiting", "Changing"]);
});
