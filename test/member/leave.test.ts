import { describe } from "@jest/globals";
import * as g from "../given.js";
import { rows } from "../rows.js";

const NAMES = ["demo-0", "demo-1", "demo-2"];
const three = g.voters(3);
const each = (change: (name: string) => g.Change, names = NAMES) => g.all(...names.map(change));

describe("drains", () => {
  const cordoned = (name: string) => g.pod(name, { node: { name: "n", isCordoned: true } });
  rows([
    [
      "the leadership leaves a cordoned node",
      [three, cordoned("demo-0"), cordoned("demo-1")],
      "MoveLeader demo-0 to demo-2",
    ],
    ["and an evicted Pod", [three, g.pod("demo-0", { deleteBy: g.NOW + 9000 })], "MoveLeader demo-0 to demo-1"],
    ["but not for another cordoned one", [three, each(cordoned)], "wait: nothing"],
  ]);
});

describe("scale-in: quorum is never spent", () => {
  const five = g.all(g.voters(5), g.wants(3));
  rows([
    ["clients leave a member first", [five], "LabelPod demo-4 {serving:null}"],
    ["and get a moment", [five, g.drained("demo-4"), g.lasting(1)], "wait: Leaving"],
    [
      "which no preStop hook gives them, since etcd exits when it is removed",
      [five, g.pod("demo-4", { hasPreStopSleep: true }), g.drained("demo-4"), g.lasting(1)],
      "wait: Leaving",
    ],
    ["then it is removed", [five, g.drained("demo-4"), g.lasting(2)], "RemoveMember demo-4"],
    ["an unhealthy member goes first", [five, g.down("demo-2")], "RemoveMember demo-2"],
    [
      "then one of the most crowded zone",
      [five, g.onNode("demo-1", 3), g.onNode("demo-3", 3)],
      "LabelPod demo-3 {serving:null}",
    ],
    [
      "a leader is moved first",
      [g.voters(4), g.wants(3), g.storedState({ replacing: "demo-0" })],
      "MoveLeader demo-0 to demo-1",
    ],
    [
      "a removal that would lose quorum waits",
      [three, g.wants(2), g.down("demo-1"), g.pod("demo-2", { deleteBy: g.NOW + 9000 })],
      "wait: QuorumAtRisk",
    ],
    [
      "also for a Pod whose short grace period went on its preStop hook",
      [three, g.wants(2), g.down("demo-1"), g.pod("demo-2", { deleteBy: g.NOW - 1000 })],
      "wait: QuorumAtRisk",
    ],
  ]);
});
