/** Each rule of the guard, asked directly, on both sides of its edge. */
import { expect, test } from "@jest/globals";
import { guard } from "../../src/member/guard.js";
import * as g from "../given.js";

const [SAFE, NO_QUORUM, NOT_READY] = [undefined, "there is no quorum", "another voter's Pod is not ready"];
const leaves = (healthy: number, voters: number, needs: number) =>
  `it would leave ${healthy} healthy of ${voters} voters, and quorum needs ${needs}`;

const [one, two, three] = [g.voters(1), g.voters(2), g.voters(3)];
const lacking = (kind: string) => g.seeing({ certificates: { signers: [`${kind}:new`], oldest: [`${kind}:old`] } });
const oneDown = g.all(three, g.down("demo-2"));
const shortOfOne = g.all(two, g.wants(3));
const blind = g.all(three, g.noQuorum);
const blindAndOneDown = g.all(blind, g.pod("demo-2", { ready: false }));
const keptByPod = g.all(one, g.pvc("demo-0", { deleting: true }));
const deleted: g.Change = ({ cluster }) => (cluster.deleting = true);
const adopting = g.seeing({ mode: "Adopting" });

/** Each of `facts` is put on the member of that name, after the observation is made. */
type Row = [title: string, world: g.Change, step: string, risk?: string, more?: { step?: object; facts?: object }];

const sources = (...names: string[]) => ({
  facts: Object.fromEntries(names.map((name) => [name, { owner: { kind: "Source" } }])),
});
const OUTAGE = { step: { acceptsOutage: true } };

const ROWS: Row[] = [
  ["an add without a quorum", g.all(blind, g.planned("demo-3")), "AddLearner demo-3", NO_QUORUM],
  ["an add to one voter", g.all(one, g.planned("demo-1")), "AddLearner demo-1", SAFE],
  ["a promotion, which counts the new voter", g.all(one, g.learner("demo-1")), "Promote demo-1", SAFE],
  ["a removal of the voter that is down", oneDown, "RemoveMember demo-2", SAFE],
  ["a removal of another", oneDown, "RemoveMember demo-1", leaves(1, 2, 2)],
  ["a removal of one of two", two, "RemoveMember demo-1", SAFE],
  ["a removal of the only voter", one, "RemoveMember demo-0", leaves(0, 0, 1)],
  ["a new peer URL for a healthy voter", oneDown, "UpdatePeerURL demo-1", SAFE],
  [
    "one for a voter that is down, like a second",
    g.all(oneDown, g.down("demo-1")),
    "UpdatePeerURL demo-1",
    leaves(1, 3, 2),
  ],
  ["one for one of two that is down", g.all(two, g.down("demo-1")), "UpdatePeerURL demo-1", leaves(1, 2, 2)],
  ["a restart of one of three", three, "Restart demo-1", SAFE],
  ["a restart beside a voter that is down", oneDown, "Restart demo-1", leaves(1, 3, 2)],
  ["the same, whatever is accepted", oneDown, "Restart demo-1", leaves(1, 3, 2), OUTAGE],
  [
    "a restart beside a learner, which counts for nothing",
    g.all(shortOfOne, g.learner("demo-2")),
    "Restart demo-1",
    leaves(1, 2, 2),
  ],
  ["a restart in a cluster of two", two, "Restart demo-1", SAFE],
  ["a defragmentation there", two, "Defragment demo-1", SAFE],
  ["a deletion of a Pod there", two, "DeletePod demo-1", SAFE],
  ["a restart there, while the other is down", g.all(two, g.down("demo-1")), "Restart demo-0", leaves(0, 2, 2)],
  [
    "a restart of two that are to be three",
    shortOfOne,
    "Restart demo-1",
    leaves(1, 2, 2),
    { step: { acceptsOutage: false } },
  ],
  ["the same, if the outage is accepted", shortOfOne, "Restart demo-1", SAFE, OUTAGE],

  ["a Pod beside a voter that is down", oneDown, "DeletePod demo-1", leaves(1, 3, 2)],
  ["the same, if all are to stop", g.all(oneDown, g.wants(0)), "DeletePod demo-1", SAFE],
  ["the same, if it lacks the peers' CA", g.all(oneDown, lacking("peer")), "DeletePod demo-1", SAFE],
  ["but not if it only lacks the clients'", g.all(oneDown, lacking("client")), "DeletePod demo-1", leaves(1, 3, 2)],
  ["nor because a caller says so", oneDown, "DeletePod demo-1", leaves(1, 3, 2), { step: { stopsAll: true } }],
  ["the same, if it has ended", g.all(oneDown, g.pod("demo-1", { ended: true })), "DeletePod demo-1", SAFE],
  ["the same, if it does not run", g.all(oneDown, g.crashed("demo-1", "")), "DeletePod demo-1", SAFE],
  ["the same, if it is gone", g.all(oneDown, g.withoutPod("demo-1")), "DeletePod demo-1", SAFE],
  [
    "a learner's Pod",
    g.all(blindAndOneDown, g.learner("demo-3"), g.pod("demo-3", { ready: true })),
    "DeletePod demo-3",
    SAFE,
  ],
  ["a Pod without a quorum, while all are ready", blind, "DeletePod demo-1", SAFE],
  ["the same, while another is not", blindAndOneDown, "DeletePod demo-1", NOT_READY],
  ["the same, while another has no Pod", g.all(blind, g.withoutPod("demo-2")), "DeletePod demo-1", NOT_READY],
  ["the one that is not ready", blindAndOneDown, "DeletePod demo-2", SAFE],
  [
    "one with foreign data",
    blindAndOneDown,
    "DeletePod demo-1",
    SAFE,
    { facts: { "demo-1": { foreignData: "cluster x" } } },
  ],
  [
    "a Pod that alone keeps its volume",
    keptByPod,
    "DeletePod demo-0",
    "its PVC is being deleted, and only its Pod keeps the volume",
  ],
  ["a restart of it", keptByPod, "Restart demo-0", "its PVC is being deleted, and only its Pod keeps the volume"],
  ["a defragmentation of it", keptByPod, "Defragment demo-0", SAFE],

  ["a listed member's claim", three, "DeletePVC demo-2", "etcd still lists it"],
  ["a removed member's", g.all(three, g.removed("demo-2")), "DeletePVC demo-2", SAFE],
  [
    "one with foreign data",
    three,
    "DeletePVC demo-2",
    "its volume holds the data of cluster x",
    { facts: { "demo-2": { foreignData: "cluster x" } } },
  ],
  ["a started member's, without a quorum", blind, "DeletePVC demo-2", "its volume may hold the last copy"],
  ["one that never started, without a quorum", g.all(blind, g.planned("demo-3")), "DeletePVC demo-3", SAFE],
  ["a claim of a deleted cluster", g.all(three, deleted), "DeletePVC demo-2", SAFE],
  ["a Pod of one", g.all(oneDown, deleted), "DeletePod demo-1", SAFE],
  ["a restart in one", g.all(oneDown, deleted), "Restart demo-1", leaves(1, 3, 2)],

  [
    "a source's member before the cutover",
    g.all(three, adopting),
    "RemoveMember demo-2",
    "the cutover has not begun",
    sources("demo-2"),
  ],
  ["the same afterwards", three, "RemoveMember demo-2", SAFE, sources("demo-2")],
  [
    "a vote that leaves the source the majority",
    g.all(two, g.learner("demo-2"), adopting),
    "Promote demo-2",
    SAFE,
    sources("demo-0", "demo-1"),
  ],
  [
    "one that does not",
    g.all(three, g.learner("demo-3"), adopting),
    "Promote demo-3",
    "the cutover has not begun",
    sources("demo-0", "demo-1"),
  ],
  ["a restart of ours before the cutover", g.all(three, adopting), "Restart demo-2", SAFE, sources("demo-0", "demo-1")],
];

const progress = { topic: "Repair", reason: "Repairing", message: "It is due." };

test.each(ROWS.map(([title, ...row]) => ({ title, row })))("the guard judges $title", ({ row }) => {
  const [world, words, risk, { step: more, facts = {} } = {}] = row;
  const [observed, [kind, name]] = [g.given(world), words.split(" ")];
  for (const member of observed.members) Object.assign(member, facts[member.name]);
  const step = { kind, member: observed.members.find((member) => member.name === name), ...more };
  const wait = {
    progress: { ...progress, reason: "QuorumAtRisk", message: `It is due. This waits, because ${risk}.` },
  };
  expect(guard(observed, step, progress)).toEqual(risk ? wait : { progress, step });
});

test("a join waits under a reason of its own, and housekeeping waits in silence", () => {
  const observed = g.given(oneDown);
  const step = { kind: "RemoveMember", member: observed.members[1] };
  expect(guard(observed, step, { ...progress, topic: "Join" }).progress?.reason).toBe("WaitingForQuorum");
  expect(guard(observed, step)).toEqual({});
});
