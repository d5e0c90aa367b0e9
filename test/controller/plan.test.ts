import { describe, expect, test } from "@jest/globals";
import { ANNOTATIONS, LABELS } from "../../src/api/names.js";
import { plan } from "../../src/controller/plan.js";
import * as g from "../given.js";
import { rows } from "../rows.js";

const NAMES = ["demo-0", "demo-1", "demo-2"];
const MIB = 2 ** 20;
const drained = (name: string) => g.all(g.drained(name), g.lasting(20));
const withoutRoom = (name: string) =>
  g.all(g.starting(name), g.pod(name, { node: undefined, unschedulable: "Insufficient cpu" }), g.lasting(20));
const full = (names = NAMES) =>
  g.all(
    ...names.map((name) => g.answers(name, { dbSize: 2048 * MIB, dbSizeInUse: 2040 * MIB })),
    g.answers("demo-0", { alarms: [{ memberID: "ff", alarm: "NOSPACE" }] }),
  );
const compacted = g.remembering({ compacted: { revision: 9, at: g.NOW - 5000 } });
const old = ["client:old", "peer:old"];
const newCA = g.seeing({ certificates: { trusted: [...old, "client:new"], oldest: old, signers: old } });
const trustsBoth = (name: string) => (world) =>
  (world.pod(name).annotations[ANNOTATIONS.trusts] = [...old, "client:new"].join());

describe("while a joiner has no room", () => {
  const waiting = g.all(g.voters(3), g.wants(4), withoutRoom("demo-3"));
  rows([
    ["a full database is compacted", [waiting, full()], "Compact"],
    ["and defragmented", [waiting, full(), compacted, drained("demo-2")], "Defragment demo-2"],
    ["its Pod is made anew for a new CA", [waiting, newCA, g.pod("demo-1", { ready: false })], "DeletePod demo-3"],
    [
      "its Pod goes before a voter restarts",
      [waiting, newCA, trustsBoth("demo-3"), drained("demo-2")],
      "DeletePod demo-3",
    ],
    [
      "but not in its first seconds, in which the next would be made at once",
      [waiting, newCA, trustsBoth("demo-3"), g.lasting(3)],
      "wait: Unschedulable",
    ],
    ["then the voter restarts", [waiting, newCA, g.withoutPod("demo-3"), drained("demo-2")], "Restart demo-2"],
    [
      "and has its node back before the joiner gets a Pod",
      [waiting, g.withoutPod("demo-3"), g.down("demo-2"), g.pod("demo-2", { node: undefined })],
      "wait: Registering",
    ],
    [
      "unless that takes too long",
      [waiting, g.withoutPod("demo-3"), g.down("demo-2"), g.pod("demo-2", { node: undefined }), g.lasting(70)],
      "StartPod demo-3 Join",
    ],
  ]);

  const two = g.all(g.voters(2), g.wants(3), withoutRoom("demo-2"));
  rows([
    ["two voters of three risk no outage for what can wait", [two, newCA, trustsBoth("demo-2")], "wait: Unschedulable"],
    [
      "but they do when etcd refuses writes",
      [two, full(NAMES.slice(0, 2)), compacted, drained("demo-1")],
      "Defragment demo-1",
    ],
  ]);
});

describe("while a joiner tries the update revision", () => {
  const options = g.rolling({ options: { a: 1 } });
  const crashing = (name: string) => g.all(g.starting(name, g.exit("flag provided but not defined")), g.lasting(20));
  const four = g.all(g.voters(3), g.wants(4), drained("demo-2"));
  const isRestarted = (...changes: g.Change[]) => plan(g.given(...changes)).due.some(({ kind }) => kind === "Restart");
  const betweenPods: g.Change = (world) => (world.last = () => g.withoutPod("demo-3")(world));
  test.each<[string, g.Change[], boolean]>([
    ["an only voter waits while it crashes", [g.voters(1), g.wants(2), options, crashing("demo-1")], false],
    ["so does one of three", [four, options, crashing("demo-3")], false],
    ["also between two of its Pods", [four, options, crashing("demo-3"), betweenPods], false],
    ["and while it is slow to start", [four, options, g.starting("demo-3"), g.lasting(20)], false],
    ["but not while it has no room", [four, options, withoutRoom("demo-3")], true],
  ])("%s", (_, changes, expected) => expect(isRestarted(...changes)).toBe(expected));
});

describe("other waits", () => {
  const growing = g.all(g.voters(3), g.wants(4), full());
  const adding = g.all(growing, g.planned("demo-3"));
  rows([
    ["a learner that gets on holds other work back", [growing, g.learner("demo-3"), g.lasting(1)], "wait: Syncing"],
    ["a claim that is refused does not", [growing, g.refusing("CreateClaim demo-3", { forMs: 0 })], "Compact"],
    [
      "an add that etcd has just refused does",
      [adding, g.refusing("AddLearner demo-3", { by: "etcd", forMs: 5000 })],
      "wait: Registering",
    ],
    ["but not for ever", [adding, g.refusing("AddLearner demo-3", { by: "etcd" })], "Compact"],
    [
      "a rollout that waits for a member does not",
      [g.voters(3), full(), g.rolling({ options: { a: 1 } }), g.pod("demo-1", { ready: false })],
      "Compact",
    ],
  ]);
});

describe("the writes of one pass", () => {
  const service = (name: string) => ({ action: "Apply", kind: "Service", name, member: name });
  const secret = (name: string) => ({ action: "Delete", kind: "Secret", name: `${name}-tls` });
  function writes(outOfDate: object[], ...changes: g.Change[]) {
    const { step, beside } = plan(g.given(g.voters(3), g.wants(4), g.seeing({ outOfDate }), ...changes));
    return [step, ...beside].map((each: any) => each.change?.name ?? each.kind);
  }
  const joiner = g.planned("demo-4");

  test("the objects of members that etcd does not list are written beside the first other step", () =>
    expect(writes([service("demo-4"), secret("demo-3")], joiner, g.storedState({ next: 4 }))).toEqual([
      "WriteStoredState",
      "demo-4",
      "demo-3-tls",
    ]));
  test("a joiner's Secret comes a pass after its Service", () => {
    const staleSecrets = [{ name: "demo-4-tls", member: "demo-4" }];
    const spent = g.all(joiner, g.seeing({ staleSecrets }));
    expect([writes([service("demo-4")], spent, g.storedState({ next: 4 })), writes([], spent)]).toEqual([
      ["WriteStoredState", "demo-4"],
      ["WriteSecret"],
    ]);
  });
  test("a learner is not added in the pass that makes its Service", () =>
    expect(writes([service("demo-4")], joiner)).toEqual(["demo-4"]));
  test.each<[string, string[], g.Change[]]>([
    ["members in use", ["demo-1", "demo-2"], []],
    ["the whole cluster", ["demo", "demo-read"], []],
    ["a cluster without a quorum", ["demo-4", "demo-5"], [g.noQuorum]],
  ])("those of %s are written one at a time", (_, names, changes) =>
    expect(writes(names.map(service), ...changes)).toEqual([names[0]]),
  );
});

describe("after a leader has handed over for its restart", () => {
  const handedOver = g.all(
    g.voters(3),
    g.rolling({ options: { a: 1 } }),
    g.updated("demo-1"),
    g.updated("demo-2"),
    g.pod("demo-0", { hasPreStopSleep: true }),
    (world) => (world.leader = "demo-1"),
  );
  const ending = g.pod("demo-0", { deleteBy: g.NOW + 30_000 });
  const asFollower = g.pod("demo-0", { labels: { [LABELS.role]: "follower", [LABELS.serving]: "true" } });
  rows([
    ["its Pod is deleted before any role changes", [handedOver], "Restart demo-0"],
    ["unless that is refused", [handedOver, g.refusing("Restart demo-0")], "LabelPod demo-0 {role:follower}"],
    ["the Pod that ends loses the leader's label", [handedOver, ending], "LabelPod demo-0 {role:follower}"],
    ["and then the new leader gets it", [handedOver, ending, asFollower], "LabelPod demo-1 {role:leader}"],
  ]);
});

describe("an only member that is replaced", () => {
  const replaced = g.all(g.voters(2), g.wants(1), g.storedState({ replacing: "demo-1" }));
  rows([
    [
      "keeps its clients until its successor takes them",
      [replaced, g.pod("demo-0", { ready: false })],
      "wait: Leaving",
    ],
    ["and loses them then", [replaced], "LabelPod demo-1 {serving:null}"],
    [
      "and does not get them back when it falls silent",
      [replaced, g.noQuorum, g.drained("demo-1"), g.silent("demo-1")],
      "wait: nothing",
    ],
  ]);
});

describe("a member that is silent after a snapshot", () => {
  const asleep = g.all(
    g.voters(3),
    (world) => (world.probes["demo-2"] = { kind: "Silence", message: "", storedRevision: 9 }),
  );
  const isWoken = (...changes: g.Change[]) =>
    plan(g.given(asleep, ...changes)).background.some(({ kind }) => kind === "WakeUp");
  test("is woken, but not too often, and not in a cluster that is paused", () =>
    expect([isWoken(), isWoken(g.remembering({ wokenAt: g.NOW - 500 })), isWoken(g.spec({ paused: true }))]).toEqual([
      true,
      false,
      false,
    ]));
});
