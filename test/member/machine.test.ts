import { readFileSync } from "node:fs";
import { expect, test } from "@jest/globals";
import { keyOf } from "../../src/plan/step.js";
import { NO_PEER_ANSWERED } from "../../src/etcd/log.js";
import { decide } from "../../src/member/machine.js";
import { withDiagram } from "../../tools/generate/diagram.js";
import * as g from "../given.js";

const three = g.voters(3);
const wait = (message: string, urgency?: string): any => ({ kind: "Wait", progress: { message }, urgency });
const add = (observed): any => ({ kind: "Add", revision: observed.current, urgency: "Join" });
const restart = (observed, n: number, message: string, urgency?: string): any => ({
  ...wait(message, urgency),
  kind: "Restart",
  member: observed.members[n],
  revision: observed.current,
});

const messagesOf = (decisions) => decisions.map(({ progress }) => progress?.message);
const stepsOf = (decisions) => decisions.flatMap(({ step }) => (step ? keyOf(step) : []));

test("the states and transitions are those that the architecture shows", () => {
  const page = readFileSync("docs/architecture.md", "utf8");
  expect(withDiagram(page)).toBe(page);
});

test("a member follows its most urgent intent, and a stop is left to the housekeeping", () => {
  const observed = g.given(three);
  const stop: any = { kind: "Stop", member: observed.members[1], urgency: "Integrity" };
  const intents = [restart(observed, 1, "routine"), stop, restart(observed, 1, "urgent", "Urgent")];
  expect(messagesOf(decide(observed, intents))).toEqual(["urgent"]);
});

test("decisions come by urgency, and then in the order of their intents", () => {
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
  ["demo-3", undefined],
  ["demo-1", [{ reason: "LearnerAdded", message: "Added demo-3 as a learner." }]],
])("only its own Service holds up the add of demo-3, while that of %s is missing", (member, events) => {
  const outOfDate = [{ action: "Apply", kind: "Service", name: member, member }];
  const observed = g.given(three, g.wants(4), g.planned("demo-3"), g.seeing({ outOfDate }));
  const decisions = decide(observed, [add(observed)]);
  expect([messagesOf(decisions), decisions[0]?.step?.events]).toEqual([["Adding demo-3 as a learner."], events]);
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
    step: expect.objectContaining({ kind: "DeleteClaim" }),
  });
});
