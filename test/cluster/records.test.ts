import { describe, expect, test } from "@jest/globals";
import { digest } from "../../src/api/digest.js";
import { LABELS } from "../../src/api/names.js";
import * as g from "../given.js";
import { rows } from "../rows.js";

const one = g.voters(1);

const three = g.voters(3);

describe("a record alone", () => {
  rows([
    ["of another member ID is corrected", [three, g.pvc("demo-1", { memberID: "ff" })], "RecordMember demo-1"],
    [
      "that a copied claim repeats costs neither claim",
      [three, g.planned("demo-7"), g.pvc("demo-7", { memberID: "a1" })],
      "RecordMember demo-7",
    ],
    ["of another namespace stops no Pod", [three, g.pvc("demo-1", { namespace: "other" })], "RecordMember demo-1"],
    ["of a recovery stops no Pod", [three, g.pvc("demo-2", { retired: "demo-0" })], "RecordMember demo-2"],
    [
      "nor together with another cluster ID on a newer claim",
      [three, g.pvc("demo-1", { retired: "demo-0" }), g.pvc("demo-2", { clusterID: "c9" })],
      "RecordMember demo-1",
    ],
    [
      "of the scheme outlasts the stored state",
      [three, g.spec({ tls: { mode: "Disabled" } }), (world) => (world.storedState = undefined)],
      "wait: PreCheckFailed",
    ],
    [
      "also on a retired claim",
      [
        g.voters(1),
        g.withoutPod("demo-0"),
        g.noQuorum,
        g.pvc("demo-0", { retired: "demo-0" }),
        g.spec({ tls: { mode: "Disabled" } }),
        (world) => (world.storedState = undefined),
      ],
      "wait: PreCheckFailed",
    ],
    [
      "of the current revision, once lost, is taken from the Pods and not from a newer spec",
      [
        g.voters(1),
        g.pvc("demo-0", { good: undefined, revision: undefined }),
        g.spec({ version: "3.6.99" }),
        (world) => (world.store(), (world.storedState = undefined)),
      ],
      new RegExp(`"good":"${new g.World().revision.name}"`),
    ],
    ["of another cluster ID changes nothing", [three, g.storedState({ clusterID: "c9" })], "wait: ClusterIDMismatch"],
  ]);
});

describe("foreign data", () => {
  const process = (startedAt: number) => ({ memberID: "f0", startedAt });
  const foreign = (startedAt: number) =>
    g.all(three, g.down("demo-1"), g.answers("demo-1", { process: process(startedAt) }));
  const marked = g.all(three, g.withoutPod("demo-1"), g.pvc("demo-1", { foreignData: "member f0" }));
  rows([
    ["is recorded", [foreign(0)], "RecordMember demo-1"],
    [
      "also if etcd has ended on it with the errors of damage",
      [three, g.crashed("demo-1", "tocommit(9) is out of range", { isDamage: true, memberID: "a2" })],
      "RecordMember demo-1",
    ],
    ["but not for a newer process at the Pod's old address", [foreign(g.NOW)], "wait: nothing"],
    ["stops once it is recorded", [foreign(0), g.pvc("demo-1", { foreignData: "member f0" })], "DeletePod demo-1"],
    [
      "but not while every claim is being deleted, since it may be the last copy",
      [
        foreign(0),
        g.pvc("demo-1", { foreignData: "member f0" }),
        ...["demo-0", "demo-1", "demo-2"].map((name) => g.pvc(name, { deleting: true })),
        g.noQuorum,
      ],
      /^wait/,
    ],
    [
      "leaves the Services even while its Pod terminates",
      [
        three,
        g.silent("demo-1"),
        g.pod("demo-1", { deleteBy: g.NOW + 1000 }),
        g.pvc("demo-1", { foreignData: "member f0" }),
      ],
      "LabelPod demo-1 {serving:null}",
    ],
    ["gets no Pod, and its member leaves", [marked], "RemoveMember demo-1"],
    [
      "may have renamed the member that it is a copy of",
      [three, g.etcdMember("demo-2", { name: "demo-1" }), g.drained("demo-2"), g.lasting(3)],
      "Restart demo-2",
    ],
    ["is kept afterwards", [marked, g.removed("demo-1")], "RecordMember demo-1"],
    ["and then holds up nothing", [marked, g.removed("demo-1"), g.pvc("demo-1", { isKept: true })], "CreatePVC demo-3"],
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
  const earlier = (request: string) =>
    g.storedState({ acted: { [request]: "new" }, earlier: [digest([request, "old"])] });
  rows([["is ignored", [three, earlier("retry"), g.asked({ retry: "old" })], /Ignored.*answered before/]]);
  test("restarts nobody", () =>
    expect(g.given(three, earlier("restart"), g.asked({ restart: "old" })).desired?.template.restart).toBe("new"));
});

test("no deadline runs while a conflict keeps the members from starting", () => {
  const stalledFor = (...changes: g.Change[]) =>
    g.given(three, g.withoutPod("demo-1"), g.lasting(60), ...changes).members[1].clocks.stalledFor;
  expect([stalledFor(), stalledFor(g.spec({ tls: { mode: "Disabled" } }))]).toEqual([60_000, 0]);
});
