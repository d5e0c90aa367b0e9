import { describe, expect, test } from "@jest/globals";
import { LABELS } from "../../src/api/names.js";
import { choose } from "../../src/backup/choice.js";
import { painterFor, screenOf } from "../../src/cli/screen.js";
import { digest } from "../../src/model/digest.js";
import { lastWords } from "../../src/model/last-words.js";
import * as g from "./given.js";
import { rows } from "./rows.js";
import { plan } from "../../src/plan/plan.js";

const [one, three] = [g.voters(1), g.voters(3)];
const deleting = (...names: string[]) => g.all(...names.map((name) => g.claim(name, { deleting: true })));
const cluster =
  (values: object): g.Change =>
  (world) =>
    Object.assign(world.cluster, values);
const readyOf = (...changes: g.Change[]) => g.statusGiven(...changes).conditions.find(({ type }) => type === "Ready");
const refusing = (key: string) =>
  g.remembering({
    refusals: { [key]: { by: "Kubernetes", words: "exceeded quota", since: g.NOW - 60_000, retryAt: g.NOW + 1 } },
  });

describe("a Pod that alone keeps its volume", () => {
  const backingOff = g.all(g.crashed("demo-0", "out of luck"), g.pod("demo-0", { createdAt: 0 }), g.noQuorum);
  rows([
    ["is copied before a stop", [one, deleting("demo-0"), g.wants(0)], "CreateClaim demo-1"],
    [
      "leaves before a stop, once there is a copy",
      [g.voters(2), deleting("demo-1"), g.wants(0)],
      /demo-1 {serving:null}/,
    ],
    [
      "is sealed like any other",
      [one, deleting("demo-0"), g.claim("demo-0", { clusterID: undefined })],
      "RecordMember demo-0",
    ],
    ["is not remade", [one, deleting("demo-0"), backingOff], /^(wait|LabelPod)/],
    [
      "is not deleted when it has ended",
      [one, deleting("demo-0"), backingOff, g.pod("demo-0", { ended: true })],
      /^(wait|LabelPod)/,
    ],
    [
      "is copied while the database is full",
      [one, deleting("demo-0"), g.answers("demo-0", { alarms: [{ alarm: "NOSPACE" }] })],
      "CreateClaim demo-1",
    ],
  ]);
  test("is named as the cause", () =>
    expect(readyOf(one, deleting("demo-0"), g.wants(0))?.message).toMatch(/^The claims of demo-0 .* stops only after/));
});

describe("deleting the data", () => {
  const doomed = g.all(three, g.spec({ terminationPolicy: "Delete" }), cluster({ deleting: true, hasFinalizer: true }));
  const refused = g.all(three, g.spec({ version: "3.6", replicas: 1 }), g.ledger({ replicas: 3 }));
  rows([
    ["goes ahead for the object that ran it", [doomed], "DeleteClaim demo-0"],
    ["is not for another object", [doomed, g.ledger({ owner: "earlier" })], "SetFinalizer"],
    ["nor for one that does not fit the volumes", [doomed, g.ledger({ tls: false, owner: undefined })], "SetFinalizer"],
    ["nor when the deletion orphans", [doomed, cluster({ isOrphaning: true })], "SetFinalizer"],
    ["is not armed by a refused spec", [refused, g.spec({ terminationPolicy: "Delete" })], "wait: nothing"],
    ["and a refused spec stops no Pod", [refused, g.wants(0)], "wait: nothing"],
  ]);
});

describe("a record alone", () => {
  rows([
    ["of another member ID is corrected", [three, g.claim("demo-1", { memberID: "ff" })], "RecordMember demo-1"],
    [
      "that a copied claim repeats costs neither claim",
      [three, g.planned("demo-7"), g.claim("demo-7", { memberID: "a1" })],
      "RecordMember demo-7",
    ],
    ["of another namespace stops no Pod", [three, g.claim("demo-1", { namespace: "other" })], "RecordMember demo-1"],
    ["of a recovery stops no Pod", [three, g.claim("demo-2", { retired: "demo-0" })], "RecordMember demo-2"],
    [
      "of the scheme outlasts the ledger",
      [three, g.spec({ tls: { mode: "Disabled" } }), (world) => (world.ledger = undefined)],
      "wait: PreCheckFailed",
    ],
    [
      "also on a retired claim",
      [
        g.voters(1),
        g.withoutPod("demo-0"),
        g.noQuorum,
        g.claim("demo-0", { retired: "demo-0" }),
        g.spec({ tls: { mode: "Disabled" } }),
        (world) => (world.ledger = undefined),
      ],
      "wait: PreCheckFailed",
    ],
    [
      "of the good revision, once lost, is taken from the Pods and not from a newer spec",
      [
        g.voters(1),
        g.claim("demo-0", { good: undefined, revision: undefined }),
        g.spec({ version: "3.6.99" }),
        (world) => (world.store(), (world.ledger = undefined)),
      ],
      new RegExp(`"good":"${new g.World().revision.name}"`),
    ],
    ["of another cluster ID changes nothing", [three, g.ledger({ clusterID: "c9" })], "wait: ClusterIDMismatch"],
  ]);
});

describe("foreign data", () => {
  const process = (startedAt: number) => ({ memberID: "f0", startedAt });
  const foreign = (startedAt: number) =>
    g.all(three, g.down("demo-1"), g.answers("demo-1", { process: process(startedAt) }));
  const marked = g.all(three, g.withoutPod("demo-1"), g.claim("demo-1", { foreignData: "member f0" }));
  rows([
    ["is recorded", [foreign(0)], "RecordMember demo-1"],
    [
      "also if etcd has ended on it with the words of damage",
      [three, g.crashed("demo-1", "tocommit(9) is out of range", { isDamage: true, memberID: "a2" })],
      "RecordMember demo-1",
    ],
    ["but not for a newer process at the Pod's old address", [foreign(g.NOW)], "wait: nothing"],
    ["stops once it is recorded", [foreign(0), g.claim("demo-1", { foreignData: "member f0" })], "DeletePod demo-1"],
    [
      "but not while every claim is being deleted, since it may be the last copy",
      [
        foreign(0),
        g.claim("demo-1", { foreignData: "member f0" }),
        ...["demo-0", "demo-1", "demo-2"].map((name) => g.claim(name, { deleting: true })),
        g.noQuorum,
      ],
      /^wait/,
    ],
    ["gets no Pod, and its member leaves", [marked], "RemoveMember demo-1"],
    [
      "may have renamed the member that it is a copy of",
      [three, g.entry("demo-2", { name: "demo-1" }), g.drained("demo-2"), g.lasting(3)],
      "Restart demo-2",
    ],
    ["is kept afterwards", [marked, g.removed("demo-1")], "RecordMember demo-1"],
    [
      "and then holds up nothing",
      [marked, g.removed("demo-1"), g.claim("demo-1", { isKept: true })],
      "CreateClaim demo-3",
    ],
    [
      "gets no clients: a container that has ended leaves the Services, even without a quorum",
      [
        one,
        g.noQuorum,
        g.crashed("demo-0", "killed"),
        (world) => (world.pod("demo-0").labels[LABELS.serving] = "true"),
      ],
      "LabelPod demo-0 {serving:null}",
    ],
    [
      "and an operator that is blind gives a ready member its clients back",
      [one, g.noQuorum, g.silent("demo-0"), g.drained("demo-0")],
      "LabelPod demo-0 {serving:true}",
    ],
  ]);
});

describe("a request that comes again", () => {
  const earlier = (request: string) => g.ledger({ acted: { [request]: "new" }, earlier: [digest([request, "old"])] });
  rows([["is ignored", [three, earlier("retry"), g.asked({ retry: "old" })], /Ignored.*answered before/]]);
  test("restarts nobody", () =>
    expect(g.given(three, earlier("restart"), g.asked({ restart: "old" })).wanted?.template.restart).toBe("new"));
});

describe("a Pod that Kubernetes refuses", () => {
  const refused = g.all(three, g.withoutPod("demo-1"), refusing("StartPod demo-1"));
  rows([
    ["does not cost its member's data", [refused, g.lasting(400)], "wait: nothing"],
    [
      "ends a rollout",
      [
        three,
        g.rolling({ options: { a: 1 } }),
        g.updated("demo-1"),
        g.withoutPod("demo-1"),
        refusing("StartPod demo-1"),
      ],
      /Rolling back.*exceeded quota/,
    ],
  ]);
});

test.each([
  [false, '{"level":"warn","msg":"slow request","error":"key snap: daily"}'],
  [false, '{"level":"error","msg":"failed to purge","error":"snap: crc mismatch"}'],
  [false, "rotating snap: done"],
  [false, 'invalid value "snap: x" for flag -snapshot-count: parse error'],
  [false, '{"level":"fatal","msg":"discovery failed","error":"open /backup-snap: no such file or directory"}'],
  [false, '{"level":"fatal","msg":"failed to read","error":"wal: input/output error"}'],
  [false, "SIGQUIT: quit\n\ngoroutine 1 [running]:\ngo.etcd.io/bbolt.(*Tx).write()"],
  [true, '{"level":"fatal","msg":"discovery failed","error":"snap: crc mismatch"}'],
  [true, '{"level":"panic","msg":"failed to open database","error":"invalid database"}'],
])("damage is %s for the log %s", (isDamage, log) => expect(lastWords(log).isDamage).toBe(isDamage));

test("a backup waits while the hashes differ, whatever else is wrong, and through the operator's restart", () => {
  const choice = (lastStatus) =>
    choose({ clusterName: "demo", destination: { volume: {} } } as any, { ...g.given().cluster, lastStatus }, g.NOW)
      .kind;
  const ill = g.all(three, g.down("demo-2"));
  const split = g.statusGiven(ill, g.seeing({ audit: { groups: [["demo-0"], ["demo-1"]] } }));
  expect([split, g.statusGiven(ill, cluster({ lastStatus: split })), g.statusGiven(ill)].map(choice)).toEqual([
    "Wait",
    "Wait",
    "Start",
  ]);
});

describe("status names the true cause", () => {
  const stopped = (code: number, restarts: number, pod = {}) =>
    g.all(three, g.down("demo-1"), g.pod("demo-1", { container: { ...g.exit("", { code }), restarts }, ...pod }));
  test.each([
    ["a container that the kubelet has stopped, before its Pod shows that", stopped(0, 0), "MemberUnhealthy"],
    ["one that it had to kill at a deadline", stopped(137, 2, { disruption: "DeadlineExceeded" }), "MemberUnhealthy"],
    ["a finished Pod", stopped(1, 2, { ended: true }), "MemberUnhealthy"],
    ["an etcd that ends by itself again and again", stopped(0, 2), "MemberCrashing"],
  ])("for %s", (_, change, reason) => expect(readyOf(change)?.reason).toBe(reason));

  test("for a deleted claim", () =>
    expect(readyOf(g.voters(4), g.wants(3), deleting("demo-1"))?.message).toMatch(
      "Removing demo-1: its volume claim is being deleted",
    ));

  test("for a restart in a rollout", () => {
    const { members } = g.statusGiven(
      three,
      g.rolling({ options: { a: 1 } }),
      g.updated("demo-1"),
      g.down("demo-1"),
      g.pod("demo-1", { container: { started: false, restarts: 0 } }),
    );
    expect(members[1]).toMatchObject({ state: "Voter", reason: "Restarting" });
  });

  test("for a Pod that is pending, which has no log", () => {
    const pending = g.pod("demo-1", {
      node: undefined,
      unschedulable: "no room",
      container: { started: false, restarts: 0 },
    });
    const status = g.statusGiven(three, g.down("demo-1"), pending);
    const screen = screenOf({ metadata: { namespace: "ns", name: "demo" }, status } as any, painterFor(false));
    expect(screen).toMatch(/What to type\n {2}kubectl describe pod demo-1 -n ns$/);
  });
});

describe("a rollback that nobody could check with a leader", () => {
  const rolledBack = g.all(
    g.foundedWith({ version: "3.5.37" }),
    three,
    g.rolling({ version: "3.6.17" }, { state: "Error" }),
    g.noQuorum,
  );
  const goodAfter = (words: string) => {
    const cluster = g.given(rolledBack, g.crashed("demo-1", words));
    const { step } = plan(cluster);
    return cluster.revisions[(step?.kind === "WriteLedger" ? step.ledger : cluster.ledger).good ?? ""].template.version;
  };
  test("is given up when the old version cannot open the files", () =>
    expect(goodAfter("invalid downgrade; server version is lower than determined cluster version")).toBe("3.6.17"));
  test("goes on after any other crash", () => expect(goodAfter("out of luck")).toBe("3.5.37"));
});

test("no deadline runs while a conflict keeps the members from starting", () => {
  const stalledFor = (...changes: g.Change[]) =>
    g.given(three, g.withoutPod("demo-1"), g.lasting(60), ...changes).members[1].clocks.stalledFor;
  expect([stalledFor(), stalledFor(g.ledger({ tls: false }))]).toEqual([60_000, 0]);
});

describe("a recovery whose spec changes", () => {
  const copying = (state: string) =>
    g.all(
      g.planned("demo-1"),
      g.claim("demo-1", { seed: "Pending", phase: "Bound" }),
      g.ledger({ clusterID: undefined, recovery: { from: "demo-0", below: 1 } }),
      g.noQuorum,
      g.seeing({ seedJob: { inputs: "earlier", state, hasWorked: state !== "Waiting", words: "" } }),
    );
  rows([
    ["keeps a copy that is made", [copying("Succeeded")], /^RecordMember demo-1/],
    ["keeps a copy that is being made", [copying("Running")], /^wait/],
    ["starts afresh if none was begun", [copying("Waiting")], "DeleteSeedJob demo-1"],
  ]);
});
