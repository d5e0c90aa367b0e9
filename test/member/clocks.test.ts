import { expect, test } from "@jest/globals";
import * as g from "../given.js";

test("time without a quorum does not count toward a member's death", () => {
  const deadFor = (...changes: g.Change[]) =>
    g.given(g.voters(3), g.down("demo-1"), g.lasting(60), ...changes).members[1].clocks.deadFor;
  const regained = (world) => (world.last = () => (world.hasQuorum = true));
  expect([deadFor(), deadFor(g.noQuorum), deadFor(g.noQuorum, regained)]).toEqual([60_000, 0, 0]);
});
