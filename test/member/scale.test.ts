import { describe, expect, test } from "@jest/globals";
import { plan } from "../../src/controller/plan.js";
import { podManifest } from "../../src/member/objects/pod.js";
import * as g from "../given.js";
import { rows } from "../rows.js";

const three = g.voters(3);
const never = g.spec({ rollout: { surge: "Never" } });
const replacing = (name: string) =>
  g.all(g.storedState({ replacing: name, acted: { replace: name } }), g.asked({ replace: name }));
const drained = (name: string) => g.all(g.drained(name), g.lasting(3));
const required = { placement: { spread: "Required" } };
const hasNoRoom = (name: string) =>
  g.all(g.starting(name), g.pvc(name, { phase: "Pending" }), g.pod(name, { node: undefined, unschedulable: "full" }));

describe("surge: Never", () => {
  rows([
    ["the member leaves first", [three, never, replacing("demo-1"), drained("demo-1")], "RemoveMember demo-1"],
    [
      "past one that is to leave too, and whose sidecar fails",
      [
        three,
        never,
        g.rolling({ storage: { size: "1Gi" } }),
        replacing("demo-1"),
        drained("demo-1"),
        g.failingSidecar("demo-2"),
        g.lasting(12),
      ],
      "RemoveMember demo-1",
    ],
    [
      "only while the others are ready",
      [three, never, replacing("demo-1"), g.pod("demo-2", { ready: false })],
      "wait: RollingOut",
    ],
    ["the only member still gets its successor first", [g.voters(1), never, replacing("demo-0")], "CreatePVC demo-1"],
    ["a version goes in place", [three, never, g.rolling({ version: "3.7.5" }), drained("demo-2")], "Restart demo-2"],
    [
      "a successor that finds no room gives the rollout up",
      [g.voters(2), g.wants(3), never, g.rolling(required), hasNoRoom("demo-2"), g.lasting(125)],
      /Rolling back from revision.*full/,
    ],
    [
      "but one on the current revision waits",
      [g.voters(2), g.wants(3), never, hasNoRoom("demo-2"), g.lasting(125)],
      "wait: Unschedulable",
    ],
  ]);
});

describe("a replace whose annotation is taken off", () => {
  const takenOff = g.storedState({ replacing: "demo-1", acted: { replace: "demo-1" } });
  rows([
    ["is cancelled", [three, takenOff], /demo-1 is not replaced, because the annotation/],
    ["goes on if an earlier release saw that", [three, g.storedState({ replacing: "demo-1" })], "CreatePVC demo-3"],
  ]);
});

describe("placement: Required", () => {
  rows([
    ["voters that are apart restart in place", [three, g.rolling(required), drained("demo-2")], "Restart demo-2"],
    [
      "of two on one node, one is replaced",
      [three, never, g.onNode("demo-1", 1), g.rolling(required), drained("demo-1")],
      "RemoveMember demo-1",
    ],
  ]);

  test("a Pod avoids the members, and not one that has left; the user's own terms stay", () => {
    const own = { topologyKey: "rack", labelSelector: {} };
    const affinity = { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [own] } };
    const observed = g.given(
      g.bootstrappedWith({ ...required, podTemplate: { spec: { affinity } } }),
      three,
      g.removed("demo-2"),
      g.registered("demo-3"),
    );
    const { order } = plan(observed).due.find(({ kind }) => kind === "StartPod") as any;
    const { spec } = podManifest(observed.cluster, "demo-3", order, {});
    expect(spec?.affinity?.podAntiAffinity?.requiredDuringSchedulingIgnoredDuringExecution).toMatchObject([
      own,
      {
        topologyKey: "kubernetes.io/hostname",
        labelSelector: { matchExpressions: [{ values: ["demo-0", "demo-1"] }] },
      },
    ]);
  });
});
