import { describe, expect, test } from "@jest/globals";
import { ANNOTATIONS, GATE, LABELS } from "../../src/api/names.js";
import { assemble } from "../../src/cluster/assemble.js";
import { readPod } from "../../src/cluster/observe/pod.js";
import { readPVC } from "../../src/cluster/observe/pvc.js";
import { KubeObject } from "../../src/kube/kinds.js";
import { recoveryCandidates } from "../../src/member/facts/survivors.js";
import { joinInputsDigest } from "../../src/member/join/deadline.js";
import { nextPodOrder } from "../../src/member/new-pod.js";
import { initialClusterAnnotations } from "../../src/member/objects/initial-cluster.js";
import { podManifest } from "../../src/member/objects/pod.js";
import { pvcManifest } from "../../src/member/objects/pvc.js";
import { NO_MEMORY } from "../../src/plan/memory.js";
import * as g from "../given.js";
import { rows } from "../rows.js";

const asStored = (manifest) => KubeObject.parse({ ...manifest, metadata: { ...manifest.metadata, uid: "u" } });

const queued = (name: string) => g.all(g.planned(name), g.pvc(name, { isOfJoiner: true, createdAt: g.NOW }));

function nextManifest(observed, name: string) {
  const member = observed.members.find((each) => each.name === name);
  return podManifest(observed.cluster, name, nextPodOrder(observed, member)!, {});
}

/** A queued joiner with the Pod that quorate would create, and no node yet. */
const gated =
  (name: string): g.Change =>
  (world) => {
    queued(name)(world);
    const manifest = nextManifest(assemble(world.factsAt(g.NOW), NO_MEMORY), name);
    world.pods.push({ ...readPod(asStored(manifest)), uid: `pod-${name}`, createdAt: g.NOW });
  };

const GATE_ERROR = { reason: "CreateContainerConfigError", message: `missing value for ${GATE.variable}` };
const waiting = (name: string, error: object) =>
  g.all(
    g.onNode(name, 1),
    g.pvc(name, { phase: "Bound" }),
    g.pod(name, { container: { started: false, restarts: 0, waiting: error } }),
  );
const atGate = (name: string) => g.all(gated(name), waiting(name, GATE_ERROR), g.pod(name, { isAtGate: true }));
const unschedulable = (name: string) => g.pod(name, { node: undefined, unschedulable: "0/3 nodes are available" });
const recorded = (name: string) => g.all(g.listed(name), g.pvc(name, { memberID: g.idOf(name), isOfJoiner: false }));

const growing = g.all(g.voters(3), g.wants(5));
const syncing = g.all(growing, g.learner("demo-3"));
const failedJoin: g.Change = (world) => {
  const failure = { member: "demo-3", reason: "PeerUnreachable", attempts: 1, words: "", at: g.NOW };
  world.storedState.failedJoin = { ...failure, revision: world.revision.name, inputs: joinInputsDigest(world as any) };
};

describe("several joiners", () => {
  rows([
    ["get their PVCs without waiting for each other", [growing, gated("demo-3")], ["CreatePVC demo-4"]],
    ["also while a learner syncs", [syncing], ["CreatePVC demo-4"]],
    ["and no more than are missing", [syncing, atGate("demo-4")], ["wait: Syncing"]],
    ["get Pods with a gate", [syncing, queued("demo-4")], ["StartPod demo-4 Gated"]],
    ["but a single one is added at once", [g.voters(3), g.wants(4), queued("demo-3")], ["AddLearner demo-3"]],
    ["none is added before it has a node", [growing, gated("demo-3"), gated("demo-4")], ["wait: Registering"]],
    ["the lowest ordinal goes first", [growing, atGate("demo-3"), atGate("demo-4")], ["AddLearner demo-3"]],
    ["unless another is ready", [growing, gated("demo-3"), atGate("demo-4")], ["AddLearner demo-4"]],
    [
      "one without a node is named, and has no deadline",
      [growing, gated("demo-3"), gated("demo-4"), unschedulable("demo-3"), unschedulable("demo-4"), g.lasting(400)],
      ["wait: Unschedulable"],
    ],
    [
      "a learner without a node gives way to a joiner that has one",
      [growing, g.starting("demo-3"), unschedulable("demo-3"), g.pvc("demo-3", { phase: "Pending" }), atGate("demo-4")],
      ["RemoveMember demo-3"],
    ],
    [
      "if Kubernetes refuses a Pod with a gate, its member is added without one",
      [growing, queued("demo-3"), queued("demo-4"), g.refusing("StartPod demo-3")],
      ["AddLearner demo-3", "StartPod demo-4 Gated"],
    ],
    [
      "and gives way if that is refused too",
      [growing, g.registered("demo-3"), atGate("demo-4"), g.refusing("StartPod demo-3")],
      ["RemoveMember demo-3"],
    ],
    [
      "after a failed join, the next one backs off and no volume is added",
      [growing, atGate("demo-4"), failedJoin],
      ["wait: PeerUnreachable"],
    ],
    [
      "none is added behind a canary",
      [growing, failedJoin, (w) => w.cluster.generation++, g.rolling({ version: "3.6.18" }), g.starting("demo-4")],
      ["wait: Registering"],
    ],
  ]);
});

describe("the gate", () => {
  const learner = g.all(g.voters(3), g.wants(4), atGate("demo-3"));
  const sidecar = { otherContainer: { name: "exporter", restarts: 2 } };
  rows([
    ["stays closed until the learner's ID is recorded", [learner, g.listed("demo-3")], ["RecordMember demo-3"]],
    ["and then opens", [learner, recorded("demo-3")], ["SetInitialCluster demo-3 Join"]],
    ["but not without a quorum", [learner, recorded("demo-3"), g.noQuorum], ["wait: nothing"]],
    [
      "a Pod whose sidecar has crashed meanwhile is recreated",
      [learner, recorded("demo-3"), g.pod("demo-3", sidecar)],
      "DeletePod demo-3",
    ],
    ["and so is one whose gate does not open", [learner, recorded("demo-3"), g.lasting(20)], "DeletePod demo-3"],
    [
      "a voter's gate is opened again",
      [g.voters(3), g.pod("demo-1", { gate: "Closed" })],
      ["SetInitialCluster demo-1 Locked"],
    ],
    [
      "without a quorum, a queued joiner's empty volume gets no Pod",
      [growing, queued("demo-3"), g.pvc("demo-3", { phase: "Bound" }), g.noQuorum],
      ["wait: nothing"],
    ],
  ]);

  test("is a subpath that only the patch with the initial cluster fills in, and a learner's Pod has none", () => {
    const observed = g.given(syncing, queued("demo-4"));
    const manifest = nextManifest(observed, "demo-4");
    expect(manifest.spec?.containers[0]?.volumeMounts).toContainEqual(
      expect.objectContaining({ subPathExpr: `$(${GATE.variable})` }),
    );
    expect(readPod(asStored(manifest)).gate).toBe("Closed");
    // Without its gate, this etcd could neither bootstrap nor join.
    expect(manifest.metadata?.annotations).toMatchObject({
      [ANNOTATIONS.initialCluster]: `demo-4=${g.urlOf("demo-4")}`,
      [ANNOTATIONS.initialClusterState]: "existing",
    });
    const patch = initialClusterAnnotations(observed.members[4]!, { kind: "Join", peers: "all" }, g.NOW);
    Object.assign(manifest.metadata!.annotations!, patch);
    expect(readPod(asStored(manifest)).gate).toBe("Open");
    expect(readPod(asStored(nextManifest(observed, "demo-3"))).gate).toBeUndefined();
  });

  test("a PVC is a joiner's only until an ID is recorded, and only under its own name", () => {
    const observed = g.given(growing);
    const manifest = pvcManifest(observed, "demo-3", observed.current!, { isJoiner: true });
    const read = (name: string, more = {}) => {
      const annotations = { ...manifest.metadata?.annotations, ...more };
      return readPVC(asStored({ ...manifest, metadata: { name, annotations } })).isOfJoiner;
    };
    expect([read("demo-3"), read("demo-0"), read("demo-3", { [ANNOTATIONS.memberID]: "a3" })]).toEqual([
      true,
      false,
      false,
    ]);
  });
});

describe("a change while joiners wait", () => {
  const two = g.all(growing, gated("demo-3"), atGate("demo-4"));
  const behind = g.all(syncing, atGate("demo-4"));
  const recordsUpdate: g.Change = (world) => (world.pvc("demo-4").revision = world.revision.name);
  const newOptions = g.all(g.rolling({ options: { a: 1 } }), g.updated("demo-3"));
  rows([
    [
      "scaling back drops the one that is furthest from starting",
      [two, g.wants(4)],
      ["DeletePVC demo-3", "AddLearner demo-4"],
    ],
    ["or all of them", [two, g.wants(3)], ["DeletePVC demo-3", "DeletePVC demo-4"]],
    ["and then their Pods", [behind, g.wants(4), g.pvc("demo-4", { deleting: true })], "DeletePod demo-4"],
    ["new settings keep the volume", [behind, newOptions], ["RecordMember demo-4"]],
    ["and recreate the Pod", [behind, newOptions, recordsUpdate], ["DeletePod demo-4"]],
    [
      "another storage class needs another PVC",
      [behind, g.rolling({ storage: { storageClassName: "fast" } }), g.updated("demo-3")],
      "DeletePVC demo-4",
    ],
    [
      "a volume that is larger than requested needs another quota",
      [behind, g.pvc("demo-4", { capacity: 2 ** 34 })],
      ["DeletePod demo-4"],
    ],
    [
      "plaintext clients need other flags",
      [behind, g.spec({ tls: { plaintextClients: "Allowed" } })],
      "DeletePod demo-4",
    ],
    ["pausing leaves them as they are", [two, g.spec({ paused: true })], ["wait: Paused"]],
  ]);
});

describe("a voter whose Pod is recreated", () => {
  const away = g.all(g.down("demo-1"), unschedulable("demo-1"), g.pod("demo-1", { container: { restarts: 0 } }));
  rows([
    ["competes with no new Pod", [syncing, queued("demo-4"), g.withoutPod("demo-1")], ["StartPod demo-1 Locked"]],
    [
      "nor with a pending one",
      [syncing, gated("demo-4"), unschedulable("demo-4"), g.withoutPod("demo-1")],
      ["StartPod demo-1 Locked", "DeletePod demo-4"],
    ],
    ["leaves a joiner its node", [syncing, atGate("demo-4"), g.withoutPod("demo-1")], ["StartPod demo-1 Locked"]],
    ["unless it finds none itself", [syncing, atGate("demo-4"), away], "DeletePod demo-4"],
  ]);
});

describe("beside the first member", () => {
  const unborn = g.all(g.storedState({ clusterID: undefined }), g.noQuorum, g.wants(3));
  const first = g.all(unborn, g.planned("demo-0"));
  const firstHasPod = g.all(unborn, g.starting("demo-0"), g.pvc("demo-0", { memberID: undefined }), (world) => {
    world.etcdMembers = [];
  });
  rows([
    ["no joiner comes before its Pod", [first], ["StartPod demo-0 New"]],
    ["then they get their PVCs", [firstHasPod], ["CreatePVC demo-1"]],
    ["and their Pods", [firstHasPod, gated("demo-1"), queued("demo-2")], ["StartPod demo-2 Gated"]],
    ["it is still the first member", [first, atGate("demo-1"), atGate("demo-2")], ["StartPod demo-0 New"]],
    [
      "and gets their room if it has none",
      [firstHasPod, atGate("demo-1"), queued("demo-2"), unschedulable("demo-0")],
      ["DeletePod demo-1"],
    ],
    [
      "but not once its volume is ordered",
      [
        firstHasPod,
        gated("demo-1"),
        queued("demo-2"),
        unschedulable("demo-0"),
        g.pvc("demo-0", { isProvisioning: true }),
      ],
      ["StartPod demo-2 Gated"],
    ],
    ["scaling back drops them", [firstHasPod, atGate("demo-1"), g.wants(1)], ["DeletePVC demo-1"]],
    [
      "without it they go, and none bootstraps",
      [first, atGate("demo-1"), g.withoutPVC("demo-0")],
      ["DeletePVC demo-1"],
    ],
  ]);
});

describe("status", () => {
  test("says of no joiner in a stopped cluster that it waits for its turn", () =>
    expect(g.statusGiven(syncing, queued("demo-4"), g.wants(0)).members[4]?.reason).toBeUndefined());

  test("says that a joiner waits, and no fault, however long that takes", () => {
    const { members, conditions, phase } = g.statusGiven(syncing, atGate("demo-4"));
    expect(members[4]).toMatchObject({ state: "Planned", reason: "WaitingForTurn", memberJoined: false });
    expect(members[4]?.message).toMatch(/^It joins after demo-3\. .* expected to show CreateContainerConfigError/);
    expect(conditions.find(({ type }) => type === "MemberJoin")).toMatchObject({
      reason: "Syncing",
      message: expect.stringMatching(/ demo-4 waits for its turn\.$/),
    });
    expect(phase).not.toBe("Abnormal");
    expect(g.given(syncing, atGate("demo-4"), g.lasting(400)).members[4]?.clocks.stalledFor).toBe(0);
  });

  test("names a waiting joiner's own obstacle, but blames the join on it only when its turn has come", () => {
    const noNode = [gated("demo-4"), unschedulable("demo-4")];
    const before = g.statusGiven(syncing, ...noNode);
    expect([before.reason, before.members[4]?.message]).toEqual(["Syncing", expect.stringContaining("0/3 nodes")]);
    const after = g.statusGiven(g.voters(4), g.wants(6), ...noNode, gated("demo-5"), unschedulable("demo-5"));
    expect(after.conditions.find(({ type }) => type === "MemberJoin")).toMatchObject({
      reason: "Unschedulable",
      message: expect.stringMatching(/^demo-4 cannot join: .*Add a node.* demo-5 waits for its turn/),
    });
  });
});

test("a waiting joiner gets no role, so no PodDisruptionBudget counts it and no client reaches it", () => {
  const { labels = {} } = nextManifest(g.given(syncing, queued("demo-4")), "demo-4").metadata ?? {};
  expect([LABELS.role in labels, LABELS.serving in labels]).toEqual([false, false]);
});

test("a recovery never starts from a waiting joiner's empty volume", () => {
  const recovering = g.storedState({ clusterID: undefined, recovery: { from: "demo-0", below: 4 } });
  const observed = g.given(growing, atGate("demo-3"), g.noQuorum, recovering);
  expect(recoveryCandidates(observed).map(({ name }) => name)).toEqual(["demo-2", "demo-1", "demo-0"]);
});
