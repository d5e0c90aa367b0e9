import { describe, expect, test } from "@jest/globals";
import { choose } from "../../src/backup/choice.js";
import { dueSlotOf, slotsOf } from "../../src/model/schedule.js";
import { bumpAt, seedInputsOf } from "../../src/model/seed.js";
import * as g from "./given.js";
import { rows } from "./rows.js";

const [MINUTE, HOUR] = [60_000, 3_600_000];
const destination = { volume: { claimName: "v", path: "/x/" } };
const scheduled = (schedule: string, createdAt = 0) => ({
  ...g.given(g.spec({ backup: { schedule, destination } })).cluster,
  createdAt,
});

test.each([
  ["0 * * * *", MINUTE, 0, HOUR],
  ["0 * * * *", -MINUTE, -HOUR, 0],
  ["* * * * *", 0.51 * MINUTE, 0, MINUTE],
  ["*/15 0 * * *", 20 * MINUTE, 15 * MINUTE, 30 * MINUTE],
  [" @daily ", HOUR, 0, 24 * HOUR],
  ["0 0 * * MON", HOUR, -24 * HOUR, 6 * 24 * HOUR],
])("the schedule %s, %d ms into 2030", (schedule, at, last, next) =>
  expect(slotsOf(scheduled(schedule), g.NOW + at)).toMatchObject({ last: g.NOW + last, next: g.NOW + next }),
);

test.each(["61 * * * *", "0 0 30 2 *", "@often", "a b c d e"])("the schedule %s is refused", (schedule) =>
  expect(slotsOf(scheduled(schedule), g.NOW)).toEqual({ problem: expect.stringContaining("spec.backup.schedule") }),
);

test("one backup makes up for all missed times, and none is due from before the cluster", () => {
  const due = (hoursAgo?: number, schedule = "0 * * * *", createdAt = 0) => {
    const cluster = scheduled("0 * * * *", createdAt);
    const backups: any = hoursAgo === undefined ? [] : [{ slot: { due: g.NOW - hoursAgo * HOUR, schedule } }];
    const slot = dueSlotOf(cluster, slotsOf(cluster, g.NOW + MINUTE) as any, backups);
    return slot && (slot.missed ? "missed" : "due");
  };
  expect([due(0), due(1), due(5), due(5, "@daily"), due(), due(undefined, "", g.NOW + 1)]).toEqual([
    undefined,
    "due",
    "missed",
    "due",
    "due",
    undefined,
  ]);
});

test("a backup is taken from a healthy follower, and from nobody whose data is in doubt", () => {
  const choice = (...changes: g.Change[]) =>
    choose(
      { clusterName: "demo", destination } as any,
      { ...g.given().cluster, lastStatus: g.statusGiven(...changes) },
      g.NOW,
    );
  const key = "x/ns/demo/c1/20300101T000000Z.db";
  expect(choice(g.voters(3), g.down("demo-1"))).toMatchObject({ status: { member: "demo-2", key } });
  expect(choice(g.voters(1))).toMatchObject({ status: { member: "demo-0" } });
  expect(choice(g.voters(3), g.noQuorum).kind).toBe("Wait");
  expect(choice(g.voters(2), g.seeing({ audit: { groups: [["demo-0"], ["demo-1"]] } })).kind).toBe("Wait");
});

test("a later restore is raised further than an earlier one can have written, and stays exact in JavaScript", () => {
  expect(bumpAt(g.NOW + HOUR) - bumpAt(g.NOW)).toBe(3600 * 10_000);
  expect([bumpAt(0), Number.isSafeInteger(1000 * bumpAt(g.NOW))]).toEqual([1e9, true]);
});

describe("a restore", () => {
  const restoring = g.all(g.ledger({ clusterID: undefined }), g.noQuorum, g.spec({ restore: { backupName: "b" } }));
  const founder = (seed?: string) => g.all(restoring, g.planned("demo-0"), g.claim("demo-0", { seed, phase: "Bound" }));
  const job = (values: object) =>
    g.seeing({
      seedJob: { inputs: seedInputsOf(g.given(restoring)), words: "it is damaged", endedAt: g.NOW, ...values },
    });
  rows([
    ["runs a Job before any Pod", [founder("Pending")], "StartSeedJob demo-0"],
    ["that fails starts nothing", [founder("Pending"), job({ state: "Failed" })], "wait: RestoreFailed"],
    [
      "is tried again on the same volume",
      [founder("Pending"), job({ state: "Failed", endedAt: 0 })],
      "DeleteSeedJob demo-0",
    ],
    ["unless that was written to", [founder("Pending"), job({ inputs: "old", hasWorked: true })], "DeleteClaim demo-0"],
    ["starts its member sealed", [founder("Done")], "StartPod demo-0 Sealed"],
    ["even if the claim's mark is lost", [founder()], "StartPod demo-0 Sealed"],
    ["does nothing to a founded cluster", [g.voters(3), g.spec({ restore: { backupName: "b" } })], "wait: nothing"],
  ]);
});

describe("a recovery", () => {
  const lost = g.all(g.voters(3), g.noQuorum, g.crashed("demo-0", "invalid database", { isDamage: true }));
  const ask = (recover: string) => g.asked({ recover });
  const begun = g.ledger({ clusterID: undefined, recovery: { from: "demo-1", below: 3 } });
  const blind = g.all(g.voters(3), g.noQuorum, ...["demo-0", "demo-1", "demo-2"].map((name) => g.silent(name)));
  rows([
    ["is refused with quorum", [g.voters(3), ask("demo-1")], /Ignored.*has quorum/],
    ["and while the operator may only be blind", [blind, ask("demo-1")], /Ignored.*quorum of Pods is ready/],
    ["and from a member without data", [lost, ask("demo-0")], /Ignored.*hold data are: demo-1, demo-2/],
    ["is accepted otherwise", [lost, ask("demo-1/again")], /Accepted.*database of demo-1/],
    ["acts once", [lost, ask("demo-1"), g.ledger({ acted: { recover: "demo-1" } })], "wait: nothing"],
    ["first marks the old claims", [lost, begun], "RecordMember demo-2"],
  ]);
  test("goes on from one mark when the ledger is lost", () => {
    const cluster = g.given(lost, g.claim("demo-2", { retired: "demo-1" }), (world) => (world.ledger = undefined));
    expect([cluster.members, cluster.ledger]).toMatchObject([
      [],
      { clusterID: undefined, next: 3, recovery: { from: "demo-1", below: 3 } },
    ]);
  });
  test("is offered from the survivor with the most data", () => {
    const { conditions } = g.statusGiven(lost, g.answers("demo-2", { revision: 50 }));
    expect(conditions.find(({ type }) => type === "Ready")?.message).toMatch(
      /demo-2 has the most data.*revision 50.*recover=demo-2$/,
    );
  });
});
