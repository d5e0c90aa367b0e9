import { expect, test } from "@jest/globals";
import { keyOf } from "../../src/cluster/step.js";
import { Loop } from "../../src/controller/loop.js";
import * as g from "../given.js";

/** The steps of one pass, with these objects in the cache and those in the API server. */
async function stepsWith(cached: g.Change[], live: g.Change[]) {
  const steps: string[] = [];
  const act = async (step) => (steps.push(keyOf(step)), { kind: "Done" as const });
  const look = async (from) => ({
    observed: g.given(...(from === "Live" ? live : cached)),
    act,
    report: async () => {},
    record: async () => {},
  });
  await new Loop({ look, now: () => g.NOW, isLeading: () => true }).pass();
  return steps.filter((key) => key !== "CheckHashes");
}

test("a destructive step is taken only if live reads lead to it too", async () => {
  const lost = [g.voters(3), g.withoutPod("demo-1"), g.withoutClaim("demo-1")];
  expect([await stepsWith(lost, lost), await stepsWith(lost, [g.voters(3)])]).toEqual([["RemoveMember demo-1"], []]);
});
