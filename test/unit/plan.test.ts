import { describe, expect, test } from "@jest/globals";
import { ANNOTATIONS, LABELS } from "../../src/api/names.js";
import { NO_PEER_ANSWERED } from "../../src/model/last-words.js";
import { plan } from "../../src/plan/plan.js";
import * as g from "./given.js";
import { rows } from "./rows.js";

const three = g.voters(3);
const growing = g.all(three, g.wants(4));
const unfounded = g.all(g.ledger({ clusterID: undefined }), g.noQuorum);
const timeout = g.spec({ repair: { unhealthyTimeoutSeconds: 10, joinTimeoutSeconds: 10 } });
const dialledBy = (name: string) => g.all(g.learner("demo-3"), g.answers("demo-3", { dialledBy: [g.idOf(name)] }));
const logEnds: g.Change = (world) => (world.last = () => delete world.probes["demo-3"].dialledBy);
const reconnects: g.Change = (world) => {
  const { last } = world;
  world.last = () => [last(), world.cutOff.pop()];
};
const failedJoin =
  (values = {}): g.Change =>
  (world) => {
    const failure = {
      member: "demo-3",
      revision: world.revision.name,
      attempts: 1,
      reason: "PeerUnreachable",
      words: "no route",
      at: g.NOW,
    };
    const { ledger } = plan(g.given(growing, g.starting("demo-3"), timeout, g.lasting(11))).step as any;
    Object.assign(world.ledger, { next: 4, failedJoin: { ...failure, inputs: ledger.failedJoin.inputs, ...values } });
  };

describe("founding: no empty volume founds a second cluster", () => {
  const LEADING = { [LABELS.role]: "leader", [LABELS.serving]: "true" };
  const secondIsFit = [
    g.voters(1),
    g.wants(3),
    g.drained("demo-0"),
    g.learner("demo-1"),
    g.answers("demo-1", { dialledBy: ["a0"] }),
  ];
  const sealedAgo =
    (ms: number): g.Change =>
    (world) =>
      (world.pod("demo-0").annotations[ANNOTATIONS.sealedAt] = new Date(g.NOW - ms).toISOString());
  rows([
    ["a new cluster gets one claim", [unfounded], "CreateClaim demo-0"],
    [
      "an unbound claim gives way to a newer spec's",
      [
        unfounded,
        g.planned("demo-0"),
        g.rolling({ storage: { size: "1Gi" } }),
        (w) => Object.assign(w.ledger, { good: w.revision.name, rollout: undefined }),
      ],
      "DeleteClaim demo-0",
    ],
    [
      "a Pod that never had a node follows its claim",
      [
        unfounded,
        g.starting("demo-0"),
        g.pod("demo-0", { node: undefined }),
        g.withoutClaim("demo-0"),
        (w) => (w.entries = []),
      ],
      "DeletePod demo-0",
    ],
    ["its only claim may found", [unfounded, g.planned("demo-0")], "StartPod demo-0 Found"],
    [
      "with a second claim, neither may",
      [unfounded, g.planned("demo-0"), g.planned("demo-1"), g.claim("demo-0", { phase: "Bound" })],
      "StartPod demo-0 Sealed",
    ],
    ["a cluster whose volumes are all gone is not founded again", [g.noQuorum], "wait: nothing"],
    [
      "a claim's record is enough, without the ledger's",
      [g.voters(1), g.withoutPod("demo-0"), unfounded],
      /"clusterID":"c1"/,
    ],
    [
      "a founder gets no clients until its seal has set",
      [g.voters(1), g.drained("demo-0"), sealedAgo(0)],
      "wait: nothing",
    ],
    ["and then it does", [g.voters(1), g.drained("demo-0")], "LabelPod demo-0 {serving:true}"],
    ["no second member votes before that", [...secondIsFit, sealedAgo(2000)], "wait: Syncing"],
    ["but right after it", [...secondIsFit, sealedAgo(3000), g.pod("demo-0", { labels: LEADING })], "Promote demo-1"],
  ]);
});

describe("a join: register first, start second", () => {
  rows([
    ["a whole cluster needs no step", [three], "wait: nothing"],
    ["it begins with a claim", [growing], "CreateClaim demo-3"],
    ["the name is spent before anything else", [growing, g.planned("demo-3"), g.ledger({ next: 3 })], /"next":4/],
    ["then the add, with no Pod yet", [growing, g.planned("demo-3")], "AddLearner demo-3"],
    [
      "an add that committed without a reply is not sent again",
      [growing, g.planned("demo-3"), g.listed("demo-3")],
      "RecordMember demo-3",
    ],
    ["then the Pod", [growing, g.registered("demo-3")], "StartPod demo-3 Join"],
    [
      "a ticket that is overtaken is corrected",
      [growing, g.starting("demo-3"), g.entry("demo-1", { peerURLs: ["https://old:2380"] })],
      "SetTicket demo-3 Join",
    ],
    [
      "a member that answers is sealed before all else",
      [growing, g.learner("demo-3"), (w) => delete w.pod("demo-3").annotations[ANNOTATIONS.sealedAt], g.lasting(5)],
      "SetTicket demo-3 Sealed",
    ],
    ["a learner that has only just connected waits", [growing, g.learner("demo-3"), g.lasting(1)], "wait: Syncing"],
    ["unless its log shows the leader's connection", [growing, dialledBy("demo-0")], "Promote demo-3"],
    [
      "which counts on while it stays connected",
      [growing, dialledBy("demo-0"), g.lasting(1), logEnds],
      "Promote demo-3",
    ],
    [
      "and not once that connection was lost",
      [growing, dialledBy("demo-0"), g.cutOff("demo-3"), g.lasting(1), logEnds, reconnects],
      "wait: Syncing",
    ],
    ["a follower's connection does not count", [growing, dialledBy("demo-1")], "wait: Syncing"],
    [
      "one that is behind waits",
      [growing, g.learner("demo-3"), g.answers("demo-3", { appliedIndex: 4600 }), g.lasting(5)],
      "wait: Syncing",
    ],
    [
      "one that the leader cannot reach waits",
      [growing, g.learner("demo-3"), g.cutOff("demo-3"), g.lasting(5)],
      "wait: PeerUnreachable",
    ],
    ["one that is caught up is promoted", [growing, g.learner("demo-3"), g.lasting(5)], "Promote demo-3"],
    ["unless it is no longer wanted", [three, g.learner("demo-3"), g.lasting(5)], "RemoveMember demo-3"],
    [
      "a learner's stale peer URL is never updated",
      [growing, g.learner("demo-3"), g.entry("demo-3", { peerURLs: ["https://old:2380"] })],
      "RemoveMember demo-3",
    ],
    [
      "a live stranger keeps the learner slot",
      [growing, g.stranger({}, true), timeout, g.lasting(60)],
      "wait: WaitingForQuorum",
    ],
  ]);
});

describe("a failing join", () => {
  const stuck = g.all(growing, timeout, g.starting("demo-3", { waiting: { reason: "ErrImagePull", message: "401" } }));
  rows([
    ["waits until its deadline", [stuck, g.lasting(9)], "wait: ImagePullFailed"],
    ["is then noted in the ledger", [stuck, g.lasting(10)], "Ledger: demo-3 did not join: the kubelet says: 401."],
    ["and rolled back", [stuck, failedJoin()], "RemoveMember demo-3"],
    [
      "its claim goes only after a quorum shows it gone",
      [stuck, failedJoin(), g.removed("demo-3")],
      "DeleteClaim demo-3",
    ],
    ["the next attempt backs off", [growing, failedJoin()], "wait: PeerUnreachable"],
    ["and has a new name", [growing, failedJoin({ at: g.NOW - 8000, attempts: 500 })], "CreateClaim demo-4"],
    ["a changed spec ends the back-off", [growing, failedJoin(), (w) => w.cluster.generation++], "CreateClaim demo-4"],
    ["a Pod in back-off is remade", [stuck, g.pod("demo-3", { createdAt: g.NOW - 20_000 })], "DeletePod demo-3"],
    [
      "a snapshot in flight is progress",
      [
        growing,
        timeout,
        g.starting("demo-3"),
        (w) => (w.probes["demo-3"] = { kind: "Silence", words: "", snapshot: {} }),
        g.lasting(60),
      ],
      "wait: Syncing",
    ],
    [
      "a Pod with no room waits for an autoscaler",
      [
        growing,
        timeout,
        g.starting("demo-3"),
        g.pod("demo-3", { node: undefined, unschedulable: "Insufficient cpu" }),
        g.lasting(60),
      ],
      "wait: Unschedulable",
    ],
    [
      "unless its own volume holds it to a node",
      [
        growing,
        timeout,
        g.starting("demo-3"),
        g.pod("demo-3", { node: undefined, unschedulable: "1 node(s) had volume node affinity conflict" }),
        g.lasting(60),
      ],
      /did not join/,
    ],
    [
      "a firewalled joiner's words prove no data loss",
      [growing, g.starting("demo-3", g.exit(NO_PEER_ANSWERED))],
      "wait: PeerUnreachable",
    ],
  ]);
});

describe("repair: only what is broken", () => {
  const long = g.all(three, timeout, g.lasting(60));
  const loading = g.pod("demo-1", { container: { runningSince: 1, started: false, restarts: 0 } });
  rows([
    ["a deleted Pod is remade, sealed", [three, g.withoutPod("demo-1")], "StartPod demo-1 Sealed"],
    [
      "a finished Pod is deleted first",
      [three, g.down("demo-1"), g.pod("demo-1", { ended: true })],
      "DeletePod demo-1",
    ],
    ["a dead voter has until the timeout", [three, timeout, g.down("demo-1"), g.lasting(9)], "wait: nothing"],
    ["and is then removed, before any join", [long, g.down("demo-1"), g.wants(5)], "RemoveMember demo-1"],
    ["one that the leader hears from is not dead", [long, g.silent("demo-1")], "wait: nothing"],
    [
      "one that is called active and sends nothing is",
      [long, g.silent("demo-1"), g.drained("demo-1"), (w) => w.mute.push("a1")],
      "RemoveMember demo-1",
    ],
    ["a refusal is not death", [long, g.silent("demo-1", "Refusal"), g.cutOff("demo-1")], "wait: nothing"],
    ["nor is loading", [long, g.silent("demo-1"), g.cutOff("demo-1"), loading], "wait: nothing"],
    [
      "a member that answers but applies nothing is dead",
      [long, g.drained("demo-1"), g.answers("demo-1", { isLinearizable: false })],
      "RemoveMember demo-1",
    ],
    ["an empty volume skips the timeout", [three, g.crashed("demo-1", NO_PEER_ANSWERED)], "RemoveMember demo-1"],
    [
      "but not by words from before the seal",
      [three, g.crashed("demo-1", NO_PEER_ANSWERED, { at: 5 })],
      "wait: nothing",
    ],
    [
      "a damaged database skips it",
      [three, g.crashed("demo-1", "invalid database", { isDamage: true })],
      "RemoveMember demo-1",
    ],
    ["a missing claim skips it", [three, g.withoutPod("demo-1"), g.withoutClaim("demo-1")], "RemoveMember demo-1"],
    [
      "a voter's stale peer URL is updated",
      [three, g.entry("demo-1", { peerURLs: ["https://old:2380"] })],
      "UpdatePeerURL demo-1",
    ],
    [
      "even with its records gone",
      [three, g.entry("demo-1", { peerURLs: ["https://old:2380"] }), g.claim("demo-1", { memberID: undefined })],
      "RecordMember demo-1",
    ],
    ["a removed member's claim goes before its Pod", [three, g.removed("demo-1")], "DeleteClaim demo-1"],
    [
      "and its volume gets no Pod again",
      [three, g.removed("demo-1"), g.withoutPod("demo-1"), g.claim("demo-1", { deleting: true })],
      "CreateClaim demo-3",
    ],
    [
      "a claim of another cluster is left alone",
      [three, g.planned("demo-7"), g.claim("demo-7", { clusterID: "other", memberID: "b" })],
      "wait: nothing",
    ],
    ["a dead stranger is removed", [long, g.stranger({ isLearner: false })], "RemoveMember unknown-ff"],
    [
      "unless the policy is Report",
      [long, g.stranger({}), g.spec({ repair: { unhealthyTimeoutSeconds: 5, unknownMembers: "Report" } })],
      "wait: nothing",
    ],
    [
      "a healthy member that a person replaces waits for its successor",
      [three, g.ledger({ replacing: "demo-1" })],
      "CreateClaim demo-3",
    ],
    ["an unhealthy one does not", [three, g.down("demo-1"), g.ledger({ replacing: "demo-1" })], "RemoveMember demo-1"],
    [
      "a request acts once",
      [three, g.asked({ replace: "demo-1" }), g.ledger({ acted: { replace: "demo-1" } })],
      "wait: nothing",
    ],
  ]);
});

describe("without quorum", () => {
  const lost = g.all(three, timeout, g.lasting(60), g.noQuorum);
  rows([
    [
      "nothing is removed or deleted",
      [lost, g.crashed("demo-1", NO_PEER_ANSWERED), g.down("demo-2"), g.wants(1)],
      "wait: nothing",
    ],
    ["a member missing from a local list is not cleaned up", [lost, g.removed("demo-1")], "wait: nothing"],
    ["Pods are still remade", [lost, g.withoutPod("demo-1")], "StartPod demo-1 Sealed"],
    [
      "on a revision that is recorded first",
      [lost, g.withoutPod("demo-1"), g.claim("demo-1", { revision: undefined })],
      "RecordMember demo-1",
    ],
    [
      "a crashing Pod gets the newest template",
      [lost, g.crashed("demo-1", "", { reason: "OOMKilled" }), g.rolling({ resources: {} })],
      "DeletePod demo-1",
    ],
  ]);

  test("but keeps its recorded version", () => {
    const { step } = plan(
      g.given(lost, g.withoutPod("demo-1"), g.rolling({ version: "3.7.5", resources: { limits: { memory: "2Gi" } } })),
    );
    expect(step).toMatchObject({
      order: { template: { version: "3.6.17", resources: { limits: { memory: "2Gi" } } } },
    });
  });
});

describe("scale-in: quorum is never spent", () => {
  const five = g.all(g.voters(5), g.wants(3));
  rows([
    ["clients leave a member first", [five], "LabelPod demo-4 {serving:null}"],
    ["and get a moment", [five, g.drained("demo-4"), g.lasting(1)], "wait: Leaving"],
    ["then it is removed", [five, g.drained("demo-4"), g.lasting(2)], "RemoveMember demo-4"],
    ["an unhealthy member goes first", [five, g.down("demo-2")], "RemoveMember demo-2"],
    [
      "then one of the most crowded zone",
      [five, g.onNode("demo-1", 3), g.onNode("demo-3", 3)],
      "LabelPod demo-3 {serving:null}",
    ],
    [
      "a leader is moved first",
      [g.voters(4), g.wants(3), g.ledger({ replacing: "demo-0" })],
      "MoveLeader demo-0 to demo-1",
    ],
    [
      "a removal that would lose quorum waits",
      [three, g.wants(2), g.down("demo-1"), g.pod("demo-2", { deleteBy: g.NOW + 9000 })],
      "wait: QuorumAtRisk",
    ],
  ]);
});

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
      (w.memory = { ...w.memory, hashCheck: { member: "demo-3", at: g.NOW, difference } });
  const due = { since: g.NOW - 30_000 };
  rows([
    ["a revision is tried out and stored first", [three, g.spec({ version: "3.7.5" })], /^StoreRevision/],
    ["an unsupported path is not", [three, g.spec({ version: "3.8.0" })], "wait: nothing"],
    ["a new version starts with a canary", [three, version], "CreateClaim demo-3"],
    [
      "which is held, not promoted",
      [three, version, g.learner("demo-3"), g.lasting(5)],
      /^Ledger: The canary demo-3 has all the data/,
    ],
    ["its data is compared", [canary()], "CompareHashes demo-3"],
    [
      "time on trial does not count against its join",
      [canary(), hashes(), g.lasting(200), (w) => (w.last = () => delete w.ledger.rollout.canary)],
      /^Ledger: The canary demo-3 has all the data/,
    ],
    ["it bakes", [canary(), hashes()], "wait: CanaryBaking"],
    [
      "a hash from before a person's word does not count",
      [
        canary(),
        hashes(),
        (w) => (w.ledger.rollout.approved = { member: "demo-3", at: g.NOW }),
        (w) => w.memory.hashCheck.at--,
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
      [canary(), g.removed("demo-1"), g.withoutPod("demo-1"), g.withoutClaim("demo-1")],
      "RemoveMember demo-3",
    ],
    ["settings roll in place, a follower first", [three, options, g.drained("demo-2"), g.lasting(2)], "Restart demo-2"],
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
        g.claim("demo-0", { memberID: undefined, clusterID: undefined }),
      ],
      /Rolling back .* demo-0 did not come back/,
    ],
    [
      "a crashing member gets them first, as they may cure it",
      [three, options, g.crashed("demo-1", "", { reason: "OOMKilled" })],
      "Restart demo-1",
    ],
    [
      "a new storage class goes by a join",
      [three, g.rolling({ storage: { storageClassName: "fast" } })],
      "CreateClaim demo-3",
    ],
    ["so does a smaller size", [three, g.rolling({ storage: { size: "1Gi" } })], "CreateClaim demo-3"],
    [
      "and a node that is no longer allowed",
      [three, g.rolling({ podTemplate: { spec: { nodeSelector: { disk: "ssd" } } } })],
      "CreateClaim demo-3",
    ],
    ["a larger size restarts nothing", [three, g.rolling({ storage: { size: "9Gi" } })], "RecordMember demo-0"],
    [
      "an older minor needs the Downgrade API",
      [three, g.rolling({ version: "3.5.37" }), g.ledger({ downgrade: 5 })],
      "EnableDowngrade",
    ],
    [
      "and waits for the files",
      [three, g.rolling({ version: "3.5.37" }), g.ledger({ downgrade: 5 }), (w) => (w.clusterMinor = 5)],
      "wait: RollingOut",
    ],
    [
      "a downgrade gives way to a join",
      [three, g.rolling({ version: "3.5.37" }), g.ledger({ downgrade: 5 }), g.wants(4)],
      "CancelDowngrade",
    ],
    ["an abandoned downgrade is cancelled", [three, g.ledger({ downgrade: 5 })], "CancelDowngrade"],
  ]);

  test("an evicted Pod keeps its revision, and so never skips the canary", () => {
    expect(plan(g.given(three, version, g.withoutPod("demo-1"))).step).toMatchObject({
      order: { template: { version: "3.6.17" } },
    });
  });

  test("once the cluster version has risen, there is no rolling back", () => {
    const all = ["demo-0", "demo-1", "demo-2"].map(g.updated);
    const { step } = plan(
      g.given(three, g.rolling({ version: "3.7.5" }, { state: "Error" }), ...all, (w) => (w.clusterMinor = 7)),
    ) as any;
    expect([step.ledger.good, step.ledger.rollout.state]).toEqual([step.ledger.rollout.revision, "Rolling"]);
  });
});

describe("holds", () => {
  const deleting =
    (terminationPolicy: string): g.Change =>
    (w) =>
      g.spec({ terminationPolicy })(w) && Object.assign(w.cluster, { deleting: true, hasFinalizer: true });
  rows([
    ["paused changes nothing", [three, g.withoutPod("demo-1"), g.spec({ paused: true })], "wait: Paused"],
    ["stopping takes Pods and no member", [three, g.wants(0)], "DeletePod demo-1"],
    ["Delete adds a finalizer", [three, g.spec({ terminationPolicy: "Delete" })], "SetFinalizer"],
    ["which deletes the claims", [three, deleting("Delete")], "DeleteClaim demo-0"],
    ["unless the policy has changed", [three, deleting("Retain")], "SetFinalizer"],
    [
      "volumes of another namespace are not started",
      [g.voters(1), g.withoutPod("demo-0"), g.ledger({ namespace: "other" })],
      "wait: PreCheckFailed",
    ],
    [
      "and Pods that were copied with them are stopped",
      [
        three,
        g.claim("demo-0", { namespace: "other" }),
        (world) => world.entries.forEach((entry) => (entry.peerURLs = [`https://${entry.name}.other.svc:2380`])),
      ],
      "DeletePod demo-1",
    ],
  ]);
});
