import { expect, test } from "@jest/globals";
import { clockRevision } from "../../../src/api/revision-clock.js";
import { bumpForSnapshot, bumpForSurvivor } from "../../../src/features/restore/revision.js";
import * as g from "../../given.js";

const CLOCK = clockRevision(g.NOW);
const TWICE_RAISED = 2 * CLOCK;

const restoredRevision = (baseRevision: number, ...changes) =>
  baseRevision + bumpForSnapshot(g.given(g.voters(3), ...changes), { baseRevision, revisionOffset: 0 } as any);

test("the clock gains 10,000 a second, and stays exact in JavaScript", () => {
  expect(clockRevision(g.NOW + 1000) - CLOCK).toBe(10_000);
  expect([clockRevision(0), Number.isSafeInteger(1000 * CLOCK)]).toEqual([1e9, true]);
});

test("a restore ends at the clock, whether or not its snapshot was raised before", () =>
  expect([restoredRevision(2), restoredRevision(CLOCK - 1e6)]).toEqual([CLOCK, CLOCK]));

test("a cluster that is ahead of the clock is passed, also when no member responds any more", () => {
  const ahead = g.answers("demo-1", { revision: TWICE_RAISED });
  const { revisionOffset } = g.firstStep(g.given(g.voters(3), ahead)).storedState;
  const recorded = g.storedState({ revisionOffset });
  expect(g.firstStep(g.given(g.voters(3), ahead, recorded))).toBeUndefined();
  const inPlaceByEarlierRelease = g.pvc("demo-0", { clusterID: "c1", restoredBy: { revision: CLOCK + 1 } });
  for (const knowledge of [ahead, recorded, inPlaceByEarlierRelease]) {
    expect(restoredRevision(2, knowledge)).toBeGreaterThan(TWICE_RAISED);
    expect(restoredRevision(2, knowledge)).toBeLessThan(TWICE_RAISED + 1e7);
  }
});

test("a recovery ends at the clock too, and adds the whole clock to a survivor of unknown revision", () => {
  const bump = (revision?: number) =>
    bumpForSurvivor(g.given(g.storedState({ clusterID: undefined, recovery: { from: "demo-1", below: 3, revision } })));
  expect([bump(CLOCK - 1e6), bump()]).toEqual([1e6, CLOCK]);
});
