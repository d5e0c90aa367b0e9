import { expect, test } from "@jest/globals";
import { plan } from "../../../src/controller/plan.js";
import * as g from "../../given.js";

const until = expect.any(String);
const ELDER = { clusterID: "e0", until: "2026-01-01T00:00:00Z" };
const EARLIER = { restoredFrom: "e0", ancestors: [ELDER] };
const stateLost = (world) => (world.storedState = undefined);
const lost = g.all(g.voters(3), g.noQuorum, g.crashed("demo-0", "invalid database", { isDamage: true }));
const written = (...changes) => g.firstStep(g.given(...changes)).storedState.lineage;
const published = (...changes) => g.statusGiven(g.voters(3), ...changes).lineage;

test("a cluster that was never restored has no ancestors, and stores nothing", () =>
  expect([published(), g.firstStep(g.given(g.voters(3)))]).toEqual([{ ancestors: [] }, undefined]));

test("the lineage is unknown if an earlier release restored the cluster", () =>
  expect(published(g.storedState({ restored: true }))).toBeUndefined());

test("a bootstrap publishes the lineage before it is stored, and another tool's snapshot has none", () => {
  const from = (source?: object) => g.pvc("demo-0", { restore: "Done", fetched: { source, fetchedAt: g.NOW } });
  const restored = from({ clusterID: "s1", lineage: EARLIER });
  const lineage = { restoredFrom: "s1", ancestors: [{ clusterID: "s1", until }, ELDER] };
  expect([published(restored), written(g.voters(3), restored), published(from())]).toEqual([
    lineage,
    lineage,
    { ancestors: [] },
  ]);
});

test("a recovery descends from the cluster that it replaces", () =>
  expect(written(lost, g.storedState({ lineage: EARLIER }), g.asked({ recover: "demo-1" }))).toEqual({
    restoredFrom: "c1",
    ancestors: [{ clusterID: "c1", until, replaced: true }, ELDER],
  }));

test("a copy in another namespace does not replace its original", () => {
  const copy = g.all(
    g.voters(1),
    g.noQuorum,
    g.pvc("demo-0", { namespace: "elsewhere" }),
    (world) => Object.assign(world, { pods: [], probes: {} }),
    g.asked({ recover: "demo-0" }),
  );
  expect(written(copy)).toEqual({ restoredFrom: "c1", ancestors: [{ clusterID: "c1", until }] });
});

test("every member's PVC gets a copy, which outlasts the stored state", () => {
  const { due } = plan(g.given(g.voters(3), g.storedState({ lineage: EARLIER })));
  expect(due.map(({ member }: any) => member.name)).toEqual(["demo-0", "demo-1", "demo-2"]);
  expect(published(g.pvc("demo-2", { lineage: EARLIER }), stateLost)).toEqual(EARLIER);
});
