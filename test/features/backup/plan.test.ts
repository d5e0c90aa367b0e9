import { expect, test } from "@jest/globals";
import { choose } from "../../../src/features/backup/choice.js";
import { findDueSlot, scheduleSlots } from "../../../src/features/backup/schedule.js";
import * as g from "../../given.js";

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
  expect(scheduleSlots(scheduled(schedule), g.NOW + at)).toMatchObject({ last: g.NOW + last, next: g.NOW + next }),
);

test.each(["61 * * * *", "0 0 30 2 *", "@often", "a b c d e"])("the schedule %s is refused", (schedule) =>
  expect(scheduleSlots(scheduled(schedule), g.NOW)).toEqual({
    problem: expect.stringContaining("spec.backup.schedule"),
  }),
);

test("one backup makes up for all missed times, and none is due from before the cluster", () => {
  const due = (hoursAgo?: number, schedule = "0 * * * *", createdAt = 0) => {
    const cluster = scheduled("0 * * * *", createdAt);
    const backups: any = hoursAgo === undefined ? [] : [{ slot: { due: g.NOW - hoursAgo * HOUR, schedule } }];
    const slot = findDueSlot(cluster, scheduleSlots(cluster, g.NOW + MINUTE) as any, backups);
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
  expect(choice(g.voters(2), g.seeing({ hashCheck: { groups: [["demo-0"], ["demo-1"]] } })).kind).toBe("Wait");
});

const three = g.voters(3);
const cluster =
  (values: object): g.Change =>
  (world) =>
    Object.assign(world.cluster, values);

test("a backup waits while the hashes differ, whatever else is wrong, and through the operator's restart", () => {
  const choice = (lastStatus) =>
    choose({ clusterName: "demo", destination: { volume: {} } } as any, { ...g.given().cluster, lastStatus }, g.NOW)
      .kind;
  const ill = g.all(three, g.down("demo-2"));
  const split = g.statusGiven(ill, g.seeing({ hashCheck: { groups: [["demo-0"], ["demo-1"]] } }));
  expect([split, g.statusGiven(ill, cluster({ lastStatus: split })), g.statusGiven(ill)].map(choice)).toEqual([
    "Wait",
    "Wait",
    "Start",
  ]);
});
