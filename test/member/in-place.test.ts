import { describe, expect, test } from "@jest/globals";
import { ANNOTATIONS, LABELS } from "../../src/api/names.js";
import { readPod } from "../../src/cluster/observe/pod.js";
import { plan } from "../../src/controller/plan.js";
import { KubeObject } from "../../src/kube/kinds.js";
import { patchPod, restartInPlace } from "../../src/member/act/patch-pod.js";
import { deletePod } from "../../src/member/act/writes.js";
import { WouldRestart } from "../../src/plan/outcome.js";
import * as g from "../given.js";
import { rows } from "../rows.js";

const three = g.voters(3);
const newLabel = g.spec({ podTemplate: { metadata: { labels: { team: "a" } } } });

function refusedPatch(name: string, kind: string, more: object): g.Change {
  return (world) => {
    const step = { kind, member: { name, pod: { ...world.pod(name) } }, metadata: { labels: {} }, ...more };
    const refusal = { by: "quorate", message: "a webhook rewrites the image", since: g.NOW, retryAt: g.NOW + 1 };
    const refusals = { ...world.memory.refusals, [`${kind} ${name}`]: { ...refusal, step, ...more } };
    g.remembering({ refusals })(world);
  };
}
const rewrites = (...names: string[]) =>
  g.all(...names.map((name) => refusedPatch(name, "LabelPod", { wouldRestart: true })));
const rewritesAll = g.all(newLabel, rewrites("demo-0", "demo-1", "demo-2"));
const patched = (name: string) => (world) => {
  world.pod(name).labels.team = "a";
  world.pod(name).annotations[ANNOTATIONS.userKeys] = "team;";
  world.pod(name).containers = { etcd: { image: "pinned", restarts: 1 } };
};
const pending = (name: string) =>
  g.all(g.drained(name), g.pod(name, { isRestartPending: true, restartedInPlaceAt: g.NOW }));

describe("a patch that would restart etcd", () => {
  rows([
    ["restarts one follower", [three, rewritesAll], ["RestartInPlace demo-1"]],
    [
      "waits for the kubelet to restart the last one",
      [three, rewritesAll, patched("demo-1"), pending("demo-1")],
      "wait: RollingOut",
    ],
    ["moves the leadership first", [three, rewritesAll, patched("demo-1"), patched("demo-2")], /^MoveLeader demo-0/],
    ["goes first to a voter without clients", [three, g.drained("demo-2"), rewritesAll], ["RestartInPlace demo-2"]],
    [
      "goes to a member that is down, and to no other",
      [three, g.down("demo-2"), rewritesAll],
      ["RestartInPlace demo-2"],
    ],
    [
      "waits while the members may be forming a quorum",
      [three, g.noQuorum, ...["demo-0", "demo-1", "demo-2"].map((name) => g.pod(name, { ready: false })), rewritesAll],
      "wait: RollingOut",
    ],
    [
      "does not interrupt loading",
      [three, g.down("demo-2"), g.pod("demo-2", { container: { runningSince: 1, started: false } }), rewritesAll],
      "wait: RollingOut",
    ],
    [
      "is refused by the guard even for a voter without clients",
      [three, g.down("demo-2"), patched("demo-2"), g.drained("demo-1"), newLabel, rewrites("demo-0", "demo-1")],
      "wait: QuorumAtRisk",
    ],
    [
      "restarts one at a time when the operator cannot see the quorum",
      [three, g.noQuorum, rewritesAll, patched("demo-1"), pending("demo-1")],
      "wait: RollingOut",
    ],
    [
      "locks a first member that has no clients",
      [
        g.voters(1),
        g.wants(3),
        g.drained("demo-0"),
        (world) => delete world.pod("demo-0").annotations[ANNOTATIONS.lockedAt],
        refusedPatch("demo-0", "SetInitialCluster", { wouldRestart: true }),
      ],
      "RestartInPlace demo-0",
    ],
    [
      "is tried plainly on a new Pod",
      [g.voters(1), newLabel, rewrites("demo-0"), g.pod("demo-0", { uid: "new" })],
      "wait: nothing",
    ],
  ]);

  test("is named in status", () => {
    const { conditions } = g.statusGiven(three, rewritesAll);
    expect(conditions.filter(({ type }) => ["ApplyResources", "Progressing"].includes(type))).toMatchObject([
      { status: "True" },
      { reason: "RollingOut", message: expect.stringContaining("a webhook rewrites the image") },
    ]);
  });
});

describe("a member that the kubelet is about to restart", () => {
  rows([
    ["is not promoted", [three, g.wants(4), g.learner("demo-3"), g.lasting(5), pending("demo-3")], /^wait/],
    ["holds up a rollout", [three, g.rolling({ options: { a: 1 } }), pending("demo-1")], "wait: RollingOut"],
  ]);

  test("starts baking again as a canary, and fails only for a restart of its own", () => {
    const canary = { member: "demo-3", podUID: "pod-demo-3", restarts: 0, since: g.NOW - 9000 };
    const rolloutAfter = (restartedInPlaceAt: number) => {
      const restarted = g.pod("demo-3", {
        restartedInPlaceAt,
        container: { runningSince: 1, started: true, restarts: 1 },
      });
      const observed = g.given(three, g.rolling({ version: "3.7.5" }, { canary }), g.learner("demo-3"), restarted);
      const { state, canary: record } = g.firstStep(observed).storedState.rollout;
      return [state, record];
    };
    expect([rolloutAfter(g.NOW - 5000), rolloutAfter(g.NOW - 20_000)]).toEqual([
      ["Rolling", undefined],
      ["Error", undefined],
    ]);
  });
});

describe("a removal skips the drain", () => {
  const shrinking = g.all(g.voters(4), g.wants(3));
  const drain = { metadata: { labels: { [LABELS.serving]: null } } };
  rows([
    ["that would restart the member", [shrinking, rewrites("demo-3")], ["RemoveMember demo-3"]],
    ["that is refused", [shrinking, refusedPatch("demo-3", "LabelPod", drain)], ["RemoveMember demo-3"]],
    ["but not because another label is refused", [shrinking, refusedPatch("demo-3", "LabelPod", {})], "wait: Leaving"],
  ]);
});

test("a slow patch does not delay the deletion of a Pod that has ended", () => {
  const ended = g.all(three, g.crashed("demo-1", ""), g.pod("demo-1", { ended: true }));
  const observed = g.given(ended, g.running({ kind: "LabelPod", member: { name: "demo-1" } }));
  expect(plan(observed).start.map(({ step }) => step.kind)).toEqual(["DeletePod"]);
});

describe("the writes", () => {
  const podObject = (
    { image = "etcd:1", sidecar = "mesh:1", init = "init:1", restartCount = 2, ...metadata } = {} as any,
  ) =>
    KubeObject.parse({
      metadata: { name: "demo-0", namespace: "ns", uid: "u1", resourceVersion: "5", ...metadata },
      spec: {
        containers: [{ name: "etcd", image }],
        initContainers: [
          { name: "init", image: init },
          { name: "mesh", image: sidecar, restartPolicy: "Always" },
        ],
      },
      status: { containerStatuses: [{ name: "etcd", restartCount }] },
    });

  function setUp(trial: () => KubeObject, live = podObject()) {
    const observed = g.given(g.voters(1));
    const sent: any[] = [];
    const api = {
      get: async () => live,
      delete: async () => void sent.push("deleted"),
      mergePod: async (_, body, { dryRun = false } = {}) => (dryRun ? trial() : void sent.push(body.metadata)),
    };
    const [member]: any = observed.members;
    const patch: any = { kind: "LabelPod", member, metadata: { labels: { team: "a" }, annotations: {} } };
    return { context: { api, observed, objects: { Pod: [podObject()] } } as any, member, patch, sent };
  }

  test.each([
    ["etcd's image changes", { image: "etcd:2" }, {}, false],
    ["a sidecar's image changes", { sidecar: "mesh:2" }, {}, false],
    ["only an init container's image changes", { init: "init:2" }, {}, true],
    ["the Pod is terminating", { image: "etcd:2", deletionTimestamp: "2030-01-01T00:00:00Z" }, {}, true],
    [
      "the cache has missed that the image changed",
      { image: "etcd:2", resourceVersion: "6" },
      { image: "etcd:2" },
      true,
    ],
    ["the webhook changes it back to the cached one", { resourceVersion: "6" }, { image: "etcd:2" }, false],
  ])("whether a patch is sent if %s", async (_, trial, live, isSent) => {
    const { context, patch, sent } = setUp(() => podObject(trial), podObject(live));
    const error = await patchPod(context, patch).catch((thrown) => thrown);
    expect([sent.length, error instanceof WouldRestart]).toEqual([Number(isSent), !isSent]);
  });

  test("a patch is only for the version of the Pod that its dry run saw", async () => {
    const { context, member, patch, sent } = setUp(() => podObject({ resourceVersion: "6" }));
    await patchPod(context, patch);
    await restartInPlace(context, { member, patch } as any);
    expect(sent.map(({ resourceVersion }) => resourceVersion)).toEqual(["6", "6"]);
  });

  test("a restart is pending until the restart count has risen, or the kubelet has had a minute", async () => {
    const { context, member, patch, sent } = setUp(() => podObject({ image: "etcd:2" }));
    await restartInPlace(context, { member, patch } as any);
    const [{ labels, annotations }] = sent;
    const old = { [ANNOTATIONS.restarting]: JSON.stringify({ at: 0, restarts: { etcd: 2 } }) };
    const pods = [{ annotations }, { annotations, restartCount: 3 }, { annotations: old }].map(podObject);
    expect(labels).toEqual({ team: "a", [LABELS.serving]: null });
    expect(pods.map((pod) => readPod(pod).isRestartPending)).toEqual([true, false, false]);
  });

  test("a Pod is deleted although every patch is refused", async () => {
    const { context, member, sent } = setUp(() => {
      throw new Error("denied");
    });
    await deletePod(context, { member });
    expect(sent).toEqual(["deleted"]);
  });
});

rows([
  [
    "a Pod gets the labels back that it has lost",
    [three, g.pod("demo-1", { missingMetadata: { labels: { [LABELS.member]: "demo-1" }, annotations: {} } })],
    ["LabelPod demo-1 {member:demo-1}"],
  ],
]);
