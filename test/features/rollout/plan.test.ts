import { describe, expect, test } from "@jest/globals";
import * as g from "../../given.js";
import { rows } from "../../rows.js";

const three = g.voters(3);

describe("rollouts", () => {
  const version = g.rolling({ version: "3.7.5" });
  const options = g.rolling({ options: { "snapshot-count": 5 } });
  const canary = (record = {}, values = {}) => {
    const baking = { member: "demo-3", podUID: "pod-demo-3", restarts: 0, since: g.NOW - 5000, ...record };
    return g.all(
      three,
      g.rolling({ version: "3.7.5", ...values }, { canary: baking }),
      g.learner("demo-3"),
      g.lasting(12),
    );
  };
  const hashes =
    (difference?: string): g.Change =>
    (w) =>
      (w.memory = { ...w.memory, canaryHash: { member: "demo-3", at: g.NOW, difference } });
  const due = { since: g.NOW - 30_000 };
  rows([
    ["a revision is tried out and stored first", [three, g.spec({ version: "3.7.5" })], /^StoreRevision/],
    [
      "the only voter gets no clients back when its restart was cut off",
      [g.wants(1), g.voters(1), g.rolling({ options: { "snapshot-count": 5 } }), g.drained("demo-0")],
      "Restart demo-0",
    ],
    ["an unsupported path is not", [three, g.spec({ version: "3.8.0" })], "wait: nothing"],
    ["a new version starts with a canary", [three, version], "CreatePVC demo-3"],
    [
      "which is held, not promoted",
      [three, version, g.learner("demo-3"), g.lasting(5)],
      /^Stored: The canary demo-3 has all the data/,
    ],
    ["its data is compared", [canary()], "CompareHashes demo-3"],
    [
      "time on trial does not count against its join",
      [canary(), hashes(), g.lasting(200), (w) => (w.last = () => delete w.storedState.rollout.canary)],
      /^Stored: The canary demo-3 has all the data/,
    ],
    ["it bakes", [canary(), hashes()], "wait: CanaryBaking"],
    [
      "a hash from before a person's request does not count",
      [
        canary(),
        hashes(),
        (w) => (w.storedState.rollout.approved = { member: "demo-3", at: g.NOW }),
        (w) => w.memory.canaryHash.at--,
      ],
      "CompareHashes demo-3",
    ],
    ["and passes", [canary(due), hashes()], /"passedAt"/],
    [
      "a person may be needed",
      [canary(due, { rollout: { canary: { promotion: { auto: false } } } }), hashes()],
      "wait: AwaitingPromotion",
    ],
    [
      "on a node of its own it is promoted at once",
      [canary({ passedAt: g.NOW }), g.onNode("demo-3", 4)],
      "Promote demo-3",
    ],
    ["on a shared one it spends the delay as a learner", [canary({ passedAt: g.NOW })], "wait: CanaryBaking"],
    [
      "a warning from before its start fails no gate",
      [
        three,
        version,
        g.starting("demo-3", { waiting: { reason: "ContainerCreating", message: "" } }),
        g.pod("demo-3", { event: { reason: "Unhealthy", message: "probe failed" } }),
      ],
      "wait: Registering",
    ],
    ["gate: other data", [canary(), hashes("differs")], /gate SameData: differs/],
    ["gate: a restart", [canary(), (w) => w.pod("demo-3").container.restarts++], /gate NoRestart/],
    ["gate: lag", [canary(), g.answers("demo-3", { appliedIndex: 1 })], /gate KeepsUp/],
    [
      "gate: an alarm",
      [canary(), g.answers("demo-3", { alarms: [{ memberID: "a0", alarm: "CORRUPT" }] })],
      /gate NoAlarm/,
    ],
    ["gate: an image of another version", [canary(), g.answers("demo-3", { version: "3.6.1" })], /gate SameVersion/],
    [
      "a failed revision is not tried again",
      [three, g.rolling({ version: "3.7.5" }, { state: "Error" })],
      "wait: nothing",
    ],
    [
      "a gap pre-empts the canary",
      [canary(), g.removed("demo-1"), g.withoutPod("demo-1"), g.withoutPVC("demo-1")],
      "RemoveMember demo-3",
    ],
    ["settings roll in place, a follower first", [three, options, g.drained("demo-2"), g.lasting(2)], "Restart demo-2"],
    ["once its clients have had a moment", [three, options, g.drained("demo-2"), g.lasting(1)], "wait: RollingOut"],
    [
      "which a preStop hook gives them too",
      [three, options, g.pod("demo-2", { hasPreStopSleep: true })],
      "Restart demo-2",
    ],
    ["not while another is down", [three, options, g.down("demo-1")], "wait: RollingOut"],
    [
      "the leader last, moved first",
      [three, options, g.updated("demo-1"), g.updated("demo-2")],
      "MoveLeader demo-0 to demo-1",
    ],
    [
      "a member that crashes on them ends the rollout",
      [three, options, g.updated("demo-2"), g.crashed("demo-2", "bad flag")],
      /Rolling back .* demo-2 did not come back/,
    ],
    [
      "so does an only member that has lost its records",
      [
        g.all(g.voters(1), options, g.updated("demo-0"), g.crashed("demo-0", "bad flag"), g.noQuorum),
        g.pvc("demo-0", { memberID: undefined, clusterID: undefined }),
      ],
      /Rolling back .* demo-0 did not come back/,
    ],
    [
      "and one without records that never comes back",
      [
        g.all(g.voters(1), options, g.updated("demo-0"), g.down("demo-0"), g.noQuorum, g.lasting(700)),
        g.pod("demo-0", {
          container: { started: false, restarts: 0, waiting: { reason: "ErrImagePull", message: "404" } },
        }),
        g.pvc("demo-0", { memberID: undefined, clusterID: undefined }),
      ],
      /Rolling back .* demo-0 did not come back \(ImagePullFailed/,
    ],
    [
      "a crashing member gets them first, as they may cure it",
      [three, options, g.crashed("demo-1", "", { reason: "OOMKilled" })],
      "Restart demo-1",
    ],
    [
      "a new storage class goes by a join",
      [three, g.rolling({ storage: { storageClassName: "fast" } })],
      "CreatePVC demo-3",
    ],
    ["so does a smaller size", [three, g.rolling({ storage: { size: "1Gi" } })], "CreatePVC demo-3"],
    [
      "and a node that is no longer allowed",
      [three, g.rolling({ podTemplate: { spec: { nodeSelector: { disk: "ssd" } } } })],
      "CreatePVC demo-3",
    ],
    ["a larger size restarts nothing", [three, g.rolling({ storage: { size: "9Gi" } })], "RecordMember demo-0"],
    [
      "an older minor needs the Downgrade API",
      [three, g.rolling({ version: "3.5.37" }), g.storedState({ downgrade: 5 })],
      "EnableDowngrade",
    ],
    [
      "even while a sidecar, which only the restart can cure, keeps a Pod from being ready",
      [
        three,
        g.failingSidecar("demo-1"),
        g.lasting(12),
        g.rolling({ version: "3.5.37" }),
        g.storedState({ downgrade: 5 }),
      ],
      "EnableDowngrade",
    ],
    [
      "and waits for the files",
      [three, g.rolling({ version: "3.5.37" }), g.storedState({ downgrade: 5 }), (w) => (w.clusterMinor = 5)],
      "wait: RollingOut",
    ],
    [
      "a downgrade gives way to a join",
      [three, g.rolling({ version: "3.5.37" }), g.storedState({ downgrade: 5 }), g.wants(4)],
      "CancelDowngrade",
    ],
    ["an abandoned downgrade is cancelled", [three, g.storedState({ downgrade: 5 })], "CancelDowngrade"],
  ]);

  test("an evicted Pod keeps its revision, and so never skips the canary", () => {
    expect(g.firstStep(g.given(three, version, g.withoutPod("demo-1")))).toMatchObject({
      order: { template: { version: "3.6.17" } },
    });
  });

  test("once the cluster version has risen, there is no rolling back", () => {
    const all = ["demo-0", "demo-1", "demo-2"].map(g.updated);
    const step = g.firstStep(
      g.given(three, g.rolling({ version: "3.7.5" }, { state: "Error" }), ...all, (w) => (w.clusterMinor = 7)),
    ) as any;
    expect([step.storedState.good, step.storedState.rollout.state]).toEqual([
      step.storedState.rollout.revision,
      "Rolling",
    ]);
  });
});
