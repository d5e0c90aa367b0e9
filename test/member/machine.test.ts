import { readFileSync } from "node:fs";
import { expect, test } from "@jest/globals";
import { stepKey } from "../../src/plan/step.js";
import { NO_PEER_ANSWERED } from "../../src/etcd/log.js";
import { byPriority } from "../../src/plan/proposal.js";
import { runMachine } from "../../src/member/machine.js";
import { withDiagram } from "../../tools/generate/diagram.js";
import * as g from "../given.js";

const three = g.voters(3);
const wait = (message: string, priority?: string): any => ({ kind: "Wait", progress: { message }, priority });
const add = (observed): any => ({ kind: "Add", revision: observed.current, priority: "Join" });
const restart = (observed, n: number, message: string, priority?: string): any => ({
  ...wait(message, priority),
  kind: "Restart",
  member: observed.members[n],
  revision: observed.current,
});

const decide = (observed, intents) =>
  runMachine(observed, intents)
    .filter(({ step, progress }) => progress ?? (step && step.kind !== "LabelPod"))
    .sort(byPriority);
const messagesOf = (decisions) => decisions.flatMap(({ progress }) => progress?.message ?? []);
const stepsOf = (decisions) => decisions.flatMap(({ step }) => (step ? stepKey(step) : []));

test("the states and transitions are those that the architecture shows", () => {
  const page = readFileSync("docs/architecture.md", "utf8");
  expect(withDiagram(page)).toBe(page);
});

test("every intent about a member becomes a proposal, and a stop comes first", () => {
  const observed = g.given(three);
  const stop: any = { kind: "Stop", member: observed.members[1] };
  const intents = [restart(observed, 1, "routine"), stop, restart(observed, 1, "urgent", "Urgent")];
  const proposals = decide(observed, intents);
  expect([stepsOf(proposals)[0], messagesOf(proposals)]).toEqual(["DeletePod demo-1", ["urgent", "routine"]]);
});

test("decisions come by priority, and then in the order of their intents", () => {
  const observed = g.given(three);
  const intents = [wait("b"), restart(observed, 2, "c"), restart(observed, 1, "d"), wait("a", "Urgent")];
  expect(messagesOf(decide(observed, intents))).toEqual(["a", "b", "c", "d"]);
});

test("a repair comes after doubt about the data, and before what features ask for as urgently", () => {
  const observed = g.given(three, g.crashed("demo-1", NO_PEER_ANSWERED));
  const decisions = decide(observed, [wait("doubt", "Integrity"), wait("other", "Repair")]);
  expect(messagesOf(decisions)).toEqual(["doubt", expect.stringMatching(/^Removing demo-1/), "other"]);
  expect(messagesOf(decide(observed, [wait("other", "Repair")])).at(-1)).toBe("other");
});

test("without a quorum, nothing is decided for a cluster that has run", () => {
  expect(decide(g.given(three, g.noQuorum), [wait("any")])).toEqual([]);
});

test("a voter without data is not removed while no majority of hashes agrees", () => {
  const split = g.seeing({ hashCheck: { groups: [["demo-0"], ["demo-2"]] } });
  const lost = g.all(three, g.crashed("demo-1", NO_PEER_ANSWERED));
  const steps = [g.given(lost), g.given(lost, split)].map((observed) => stepsOf(decide(observed, [])));
  expect(steps).toEqual([["RemoveMember demo-1"], []]);
});

test.each([
  ["its own Service is missing", { member: "demo-3", isMissing: true }, ["Apply Service demo-3"]],
  ["its own Service only has a wrong label", { member: "demo-3" }, []],
  ["another member's Service is missing", { member: "demo-1", isMissing: true }, []],
])("what the add of demo-3 requires while %s", (_, change, required) => {
  const outOfDate = [{ action: "Apply", kind: "Service", name: change.member, ...change }];
  const observed = g.given(three, g.wants(4), g.planned("demo-3"), g.seeing({ outOfDate }));
  expect(decide(observed, [add(observed)])).toMatchObject([
    {
      priority: "Join",
      locks: ["disruption"],
      requires: [...required, "WriteStoredState"],
      progress: { message: "Adding demo-3 as a learner." },
      step: { events: [{ reason: "LearnerAdded", message: "Added demo-3 as a learner." }] },
    },
  ]);
});

test("a failed join is rolled back under its own cause, and cleaned up without a word once etcd has let go", () => {
  const failedJoin = (reason: string) => g.storedState({ failedJoin: { member: "demo-3", reason, words: "no route" } });
  const decisionOf = (...changes: g.Change[]) => decide(g.given(three, g.wants(4), ...changes), [])[0];
  expect(decisionOf(g.starting("demo-3"), failedJoin("PeerUnreachable"))?.progress).toMatchObject({
    reason: "PeerUnreachable",
    message: "Rolling back the join of demo-3: no route.",
  });
  expect(decisionOf(g.starting("demo-3"), failedJoin("OfALaterRelease"))?.progress?.reason).toBe("CatchUpStalled");
  expect(decisionOf(g.starting("demo-3"), g.removed("demo-3"), failedJoin("PeerUnreachable"))).toEqual({
    priority: "Pod",
    locks: [],
    requires: ["WriteStoredState"],
    step: expect.objectContaining({ kind: "DeletePVC" }),
  });
});
