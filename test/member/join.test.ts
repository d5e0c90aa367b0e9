import { describe } from "@jest/globals";
import { ANNOTATIONS } from "../../src/api/names.js";
import { NO_PEER_ANSWERED } from "../../src/etcd/log.js";
import * as g from "../given.js";
import { rows } from "../rows.js";

const three = g.voters(3);
const growing = g.all(three, g.wants(4));
const timeout = g.spec({ repair: { unhealthyTimeoutSeconds: 10, joinTimeoutSeconds: 10 } });

const inboundPeers = (name: string) =>
  g.all(g.learner("demo-3"), g.answers("demo-3", { inboundPeers: [g.idOf(name)] }));
const logEnds: g.Change = (world) => (world.last = () => delete world.probes["demo-3"].inboundPeers);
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
    const { storedState } = g.firstStep(g.given(growing, g.starting("demo-3"), timeout, g.lasting(11)));
    Object.assign(world.storedState, {
      next: 4,
      failedJoin: { ...failure, inputs: storedState.failedJoin.inputs, ...values },
    });
  };

describe("a join: register first, start second", () => {
  rows([
    ["a whole cluster needs no step", [three], "wait: nothing"],
    ["it begins with a claim", [growing], "CreatePVC demo-3"],
    ["the name is spent before anything else", [growing, g.planned("demo-3"), g.storedState({ next: 3 })], /"next":4/],
    ["then the add, with no Pod yet", [growing, g.planned("demo-3")], "AddLearner demo-3"],
    [
      "but not before DNS serves its name",
      [growing, g.planned("demo-3"), g.seeing({ awaitingDNS: ["demo-3"] })],
      "wait: Registering",
    ],
    [
      "an add that committed without a reply is not sent again",
      [growing, g.planned("demo-3"), g.listed("demo-3")],
      "RecordMember demo-3",
    ],
    ["then the Pod", [growing, g.registered("demo-3")], "StartPod demo-3 Join"],
    [
      "an initial cluster that is overtaken is corrected",
      [growing, g.starting("demo-3"), g.etcdMember("demo-1", { peerURLs: ["https://old:2380"] })],
      "SetInitialCluster demo-3 Join",
    ],
    [
      "a member that answers is locked before all else",
      [growing, g.learner("demo-3"), (w) => delete w.pod("demo-3").annotations[ANNOTATIONS.lockedAt], g.lasting(5)],
      "SetInitialCluster demo-3 Locked",
    ],
    ["a learner that has only just connected waits", [growing, g.learner("demo-3"), g.lasting(1)], "wait: Syncing"],
    ["unless its log shows the leader's connection", [growing, inboundPeers("demo-0")], "Promote demo-3"],
    [
      "which counts on while it stays connected",
      [growing, inboundPeers("demo-0"), g.lasting(1), logEnds],
      "Promote demo-3",
    ],
    [
      "and not once that connection was lost",
      [growing, inboundPeers("demo-0"), g.cutOff("demo-3"), g.lasting(1), logEnds, reconnects],
      "wait: Syncing",
    ],
    ["a follower's connection does not count", [growing, inboundPeers("demo-1")], "wait: Syncing"],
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
    [
      "one whose claim went before its Pod had a node is removed",
      [growing, g.starting("demo-3"), g.pod("demo-3", { node: undefined }), g.withoutPVC("demo-3")],
      "RemoveMember demo-3",
    ],
    ["so is one that is no longer wanted", [three, g.learner("demo-3"), g.lasting(5)], "RemoveMember demo-3"],
    [
      "a learner's stale peer URL is never updated",
      [growing, g.learner("demo-3"), g.etcdMember("demo-3", { peerURLs: ["https://old:2380"] })],
      "RemoveMember demo-3",
    ],
    [
      "a live unknown member keeps the learner slot",
      [growing, g.unknownMember({}, true), timeout, g.lasting(60)],
      "wait: WaitingForQuorum",
    ],
  ]);
});

describe("a next joiner whose PVC an earlier release has created", () => {
  const syncing = g.all(three, g.wants(5), g.learner("demo-3"));
  const next = g.planned("demo-4");
  const bound = g.pvc("demo-4", { phase: "Bound" });
  rows([
    ["gets no Pod before its turn", [syncing, next], "wait: Syncing"],
    ["holds up no promotion", [syncing, next, g.lasting(5)], "Promote demo-3"],
    ["is added after that", [g.voters(4), g.wants(5), next], "AddLearner demo-4"],
    [
      "has no deadline while it waits",
      [g.voters(4), g.wants(5), timeout, next, bound, g.lasting(60)],
      "AddLearner demo-4",
    ],
    ["loses its claim when it is no longer wanted", [syncing, next, g.wants(4)], "DeletePVC demo-4"],
    ["backs off after the join before it has failed", [three, g.wants(5), failedJoin(), next], "wait: PeerUnreachable"],
  ]);
});

describe("a failing join", () => {
  const stuck = g.all(growing, timeout, g.starting("demo-3", { waiting: { reason: "ErrImagePull", message: "401" } }));
  rows([
    ["waits until its deadline", [stuck, g.lasting(9)], "wait: ImagePullFailed"],
    [
      "is then noted in the stored state",
      [stuck, g.lasting(10)],
      "Stored: demo-3 did not join: the kubelet says: 401.",
    ],
    ["and rolled back", [stuck, failedJoin()], "RemoveMember demo-3"],
    [
      "even if a voter has a higher number",
      [g.voter("demo-4"), stuck, g.wants(5), failedJoin(), g.storedState({ next: 5 })],
      "RemoveMember demo-3",
    ],
    [
      "its claim goes only after a quorum shows it gone",
      [stuck, failedJoin(), g.removed("demo-3")],
      "DeletePVC demo-3",
    ],
    ["the next attempt backs off", [growing, failedJoin()], "wait: PeerUnreachable"],
    ["and has a new name", [growing, failedJoin({ at: g.NOW - 8000, attempts: 500 })], "CreatePVC demo-4"],
    ["a changed spec ends the back-off", [growing, failedJoin(), (w) => w.cluster.generation++], "CreatePVC demo-4"],
    ["a Pod in back-off is remade", [stuck, g.pod("demo-3", { createdAt: g.NOW - 20_000 })], "DeletePod demo-3"],
    [
      "a snapshot in flight is progress",
      [
        growing,
        timeout,
        g.starting("demo-3"),
        (w) => (w.probes["demo-3"] = { kind: "Silence", message: "", snapshot: {} }),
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
