import { expect, test } from "@jest/globals";
import { NO_PEER_ANSWERED } from "../../src/etcd/log.js";
import { roundSize } from "../../src/member/status/members.js";
import * as g from "../given.js";

const three = g.voters(3);
const joiner = (container = {}) => g.all(three, g.wants(4), g.starting("demo-3", container));
const after =
  (status): g.Change =>
  (world) =>
    (world.cluster.lastStatus = status);
const running = g.statusGiven(three);

test.each<[string, string, string, g.Change[], string]>([
  [
    "Ready",
    "False MemberUnhealthy",
    "Abnormal",
    [three, g.withoutPod("demo-1"), g.refusing("StartPod demo-1")],
    "exceeded quota",
  ],
  ["Ready", "True ClusterReady", "Running", [three], "Every wanted voter is healthy."],
  ["Ready", "True ClusterReady", "Running", [g.voters(4)], "no more failures than 3 would"],
  ["Ready", "True ClusterReady", "Running", [g.bootstrappedWith({ version: "3.6.2" }), three], "use 3.6.4 or a later"],
  [
    "Ready",
    "False PodNotReady",
    "Abnormal",
    [three, g.pod("demo-1", { ready: false, otherContainer: { name: "logs", exit: { code: 3, reason: "Error" } } })],
    "its container logs exited with code 3",
  ],
  [
    "Ready",
    "False MemberUnhealthy",
    "Abnormal",
    [three, g.down("demo-1"), g.lasting(100)],
    "demo-1 is not healthy: it does not respond on node-2 (no answer in time). It will be replaced at 2030-01-01T00:03:20Z",
  ],
  ["Ready", "False MemberDataLost", "Abnormal", [three, g.crashed("demo-1", NO_PEER_ANSWERED)], "its volume is empty"],
  [
    "Ready",
    "False CannotObserve",
    "Abnormal",
    [three, g.silent("demo-1", "Refusal")],
    "it rejects the operator's requests",
  ],
  [
    "Ready",
    "False PodNotReady",
    "Abnormal",
    [three, g.pod("demo-1", { ready: false })],
    "its Pod on node-2 is not ready",
  ],
  [
    "Ready",
    "False AlarmRaised",
    "Abnormal",
    [three, g.answers("demo-1", { alarms: [{ memberID: "a1", alarm: "NOSPACE" }] })],
    "NOSPACE",
  ],
  [
    "Ready",
    "False UnknownMember",
    "Abnormal",
    [three, g.unknownMember({ name: "theirs" }, true)],
    "etcdctl member remove ff",
  ],
  [
    "Ready",
    "False RolloutRolledBack",
    "Abnormal",
    [three, g.rolling({ version: "3.7.5" }, { state: "Error", failure: "why" })],
    "(etcd 3.7.5) is rolled back: why.",
  ],
  ["Ready", "False RolloutPending", "Updating", [three, g.spec({ version: "3.7.5" })], "about to start"],
  ["Ready", "False Paused", "Updating", [three, g.spec({ paused: true, replicas: 5 })], "spec.paused is true"],
  ["Ready", "False Stopping", "Stopping", [three, g.wants(0)], "Stopping demo-0, demo-1, demo-2"],
  [
    "Available",
    "False Unavailable",
    "Failed",
    [three, g.noQuorum, g.down("demo-1"), g.down("demo-2")],
    "needs 2 of 3 voters",
  ],
  ["Available", "False DataLost", "Failed", [g.noQuorum], "No volume holds the data of cluster c1"],
  [
    "Available",
    "Unknown CannotObserve",
    "Abnormal",
    [three, g.noQuorum, ...["demo-0", "demo-1", "demo-2"].map((name) => g.silent(name))],
    "cannot reach the members",
  ],
  [
    "ProvisioningStarted",
    "False PreCheckFailed",
    "Abnormal",
    [three, g.spec({ version: 3.6 })],
    "The members keep the last spec that passed.",
  ],
  [
    "ApplyResources",
    "False ApplyResourcesFailed",
    "Abnormal",
    [three, g.wants(4), g.refusing("CreatePVC demo-3")],
    "exceeded quota",
  ],
  [
    "MemberJoin",
    "False WaitingForQuorum",
    "Updating",
    [
      three,
      g.wants(4),
      g.planned("demo-3"),
      g.refusing("AddLearner demo-3", { by: "etcd", message: "unhealthy cluster" }),
    ],
    "unhealthy cluster",
  ],
  ["MemberJoin", "False Registering", "Updating", [joiner()], "rolled back and tried again at 2030-01-01T00:02:00Z"],
  [
    "MemberJoin",
    "False ImagePullFailed",
    "Abnormal",
    [
      joiner({
        waiting: { reason: "ImagePullBackOff", message: 'Back-off pulling image "x": ErrImagePull: not found' },
      }),
    ],
    "the kubelet says: not found.",
  ],
  [
    "MemberJoin",
    "False VolumeUnbound",
    "Abnormal",
    [joiner(), g.pvc("demo-3", { phase: "Pending", warning: "no disks" })],
    "no disks",
  ],
  [
    "MemberJoin",
    "False VolumeUnbound",
    "Abnormal",
    [
      joiner({ waiting: { reason: "ContainerCreating", message: "" } }),
      g.pod("demo-3", { event: { reason: "FailedMount", message: "no path" } }),
    ],
    "no path",
  ],
  [
    "MemberJoin",
    "False PeerTLSRejected",
    "Abnormal",
    [joiner(g.exit(`${NO_PEER_ANSWERED}: x509: unknown authority`))],
    "x509",
  ],
  [
    "MemberJoin",
    "False MemberCrashing",
    "Abnormal",
    [joiner(g.exit("", { reason: "OOMKilled" })), g.pod("demo-3", { memoryLimit: "64Mi" })],
    "its limit of 64Mi",
  ],
  [
    "MemberJoin",
    "False ClusterIDMismatch",
    "Abnormal",
    [three, g.wants(4), g.learner("demo-3"), g.answers("demo-3", { clusterID: "c2" })],
    "to cluster c2, but this cluster's ID is c1",
  ],
  [
    "MemberJoin",
    "False CatchUpStalled",
    "Abnormal",
    [three, g.wants(4), g.learner("demo-3"), g.answers("demo-3", { appliedIndex: 7 }), g.lasting(20)],
    "applied 7 of the leader's 5000",
  ],
  ["MemberLeave", "False QuorumAtRisk", "Failed", [three, g.noQuorum, g.wants(1)], "without a quorum"],
])("%s is %s in phase %s", (type, verdict, phase, changes, message) => {
  const status = g.statusGiven(after(running), ...changes);
  const condition = status.conditions.find((each) => each.type === type);
  expect([`${condition?.status} ${condition?.reason}`, status.phase]).toEqual([verdict, phase]);
  expect(condition?.message).toContain(message);
});

test("a condition's time moves only with its status, and an idle cluster's status rests", () => {
  const then = "2020-01-01T00:00:00Z";
  const old = { ...running, conditions: running.conditions.map((each) => ({ ...each, lastTransitionTime: then })) };
  expect(g.statusGiven(three, after(old), g.lasting(30))).toEqual(old);
  const moved = g
    .statusGiven(three, after(old), g.down("demo-1"))
    .conditions.filter((each) => each.lastTransitionTime !== then);
  expect(moved.map(({ type }) => type)).toEqual(["Ready", "FaultTolerant"]);
});

test("the leader is the majority's, not one that only says so", () => {
  const deposed = g.answers("demo-0", { isLinearizable: false, leaderID: "a0", term: 9 });
  expect(g.statusGiven(three, deposed, (world) => (world.leader = "demo-2")).leader).toBe("demo-2");
});

test("sizes are rounded up by at most an eighth", () => {
  expect([0, 20480, 20481, 1_000_000].map(roundSize)).toEqual([0, 20480, 22528, 1_048_576]);
});

const messageGiven = (type: string, ...changes: g.Change[]) =>
  g.statusGiven(g.voters(3), ...changes).conditions.find((each) => each.type === type)?.message;

test("a repair that waits for the stored state says so", () => {
  const lost = g.all(g.withoutPod("demo-1"), g.withoutPVC("demo-1"));
  const blocked = g.all(lost, g.storedState({ next: 2 }), g.refusing("WriteStoredState", { message: "denied" }));
  expect(messageGiven("Ready", blocked)).toMatch(
    /demo-1 is not healthy.*Until the ConfigMap demo-state can be written.*denied/,
  );
  expect(messageGiven("MemberLeave", blocked)).toMatch(/^Removing demo-1.*denied/);
});

test("a refused label says that the member gets no clients", () =>
  expect(messageGiven("Ready", g.drained("demo-1"), g.refusing("LabelPod demo-1"))).toMatch(
    /^demo-1 gets no client traffic/,
  ));

test("one policy that refuses many objects is quoted once", () => {
  const outOfDate = ["a", "b"].map((name) => ({ action: "Apply", kind: "Service", name }));
  const refusals = Object.fromEntries(
    outOfDate.map(({ name }) => [
      `Apply Service ${name}`,
      { by: "Kubernetes", message: `services "${name}" is forbidden` },
    ]),
  );
  expect(messageGiven("ApplyResources", g.seeing({ outOfDate }), g.remembering({ refusals }))).toBe(
    'Kubernetes refused "Apply Service a": services "a" is forbidden. It is tried again every few seconds. These fail too: "Apply Service b".',
  );
});
