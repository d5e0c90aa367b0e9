import { expect, test } from "@jest/globals";
import * as g from "../../given.js";

const three = g.voters(3);
const zones = (zoneCount?: number) => g.seeing({ zoneCount });
const inZone = (name: string, zone: string) =>
  g.pod(name, { node: { name: `of-${name}`, labels: { "topology.kubernetes.io/zone": zone } } });
const oneZone = g.all(...["demo-0", "demo-1", "demo-2"].map((name) => inZone(name, "a")));

test.each<[string, g.Change[], string, string]>([
  ["three apart", [three, zones(3)], "True VotersSpread", "any one node or zone."],
  ["five on three nodes", [g.voters(5), zones(3)], "True VotersSpread", "any one node or zone."],
  ["five, and one down beside them", [g.voters(5), g.down("demo-2")], "False SharedNode", "demo-0, demo-3"],
  ["one", [g.voters(1)], "False TooFewVoters", "1 of 1"],
  ["two and a learner", [g.voters(2), g.wants(3), g.learner("demo-2")], "False TooFewVoters", "2 of 2"],
  ["three, of which one is down", [three, g.down("demo-1")], "False TooFewVoters", "2 of 3"],
  ["no quorum", [three, g.noQuorum], "False TooFewVoters", "sees no quorum"],
  ["two on one node", [three, g.onNode("demo-1", 1)], "False SharedNode", "node-1, which has demo-0, demo-1"],
  ["two in one zone", [three, zones(3), inZone("demo-1", "zone-1")], "False SharedZone", "topology.kubernetes.io/zone"],
  ["all in one of several zones", [three, zones(2), oneZone], "False SharedZone", "Losing the zone a,"],
  ["all in the only zone", [three, zones(1), oneZone], "True VotersSpread", "any one node."],
  ["nodes that cannot be read", [three, zones()], "True VotersSpread", "knows no zones"],
])("FaultTolerant with %s", (_, changes, verdict, message) => {
  const condition = g.statusGiven(...changes).conditions.find(({ type }) => type === "FaultTolerant");
  expect([`${condition?.status} ${condition?.reason}`, condition?.message]).toEqual([
    verdict,
    expect.stringContaining(message),
  ]);
});
