import { describe } from "@jest/globals";
import { NO_PEER_ANSWERED } from "../../src/etcd/log.js";
import * as g from "../given.js";
import { rows } from "../rows.js";

const three = g.voters(3);
const timeout = g.spec({ repair: { unhealthyTimeoutSeconds: 10, joinTimeoutSeconds: 10 } });

describe("repair: only what is broken", () => {
  const long = g.all(three, timeout, g.lasting(60));
  const loading = g.pod("demo-1", { container: { runningSince: 1, started: false, restarts: 0 } });
  rows([
    ["a deleted Pod is remade, locked", [three, g.withoutPod("demo-1")], "StartPod demo-1 Locked"],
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
      "but not by words from before the lock",
      [three, g.crashed("demo-1", NO_PEER_ANSWERED, { at: 5 })],
      "wait: nothing",
    ],
    [
      "a damaged database skips it",
      [three, g.crashed("demo-1", "invalid database", { isDamage: true })],
      "RemoveMember demo-1",
    ],
    ["a missing claim skips it", [three, g.withoutPod("demo-1"), g.withoutPVC("demo-1")], "RemoveMember demo-1"],
    [
      "a voter's stale peer URL is updated",
      [three, g.etcdMember("demo-1", { peerURLs: ["https://old:2380"] })],
      "UpdatePeerURL demo-1",
    ],
    [
      "even with its records gone",
      [three, g.etcdMember("demo-1", { peerURLs: ["https://old:2380"] }), g.pvc("demo-1", { memberID: undefined })],
      "RecordMember demo-1",
    ],
    [
      "a removed member is cleaned up while its successor gets its PVC",
      [three, g.removed("demo-1")],
      ["DeletePVC demo-1", "CreatePVC demo-3"],
    ],
    ["and is added", [three, g.removed("demo-1"), g.planned("demo-3")], ["DeletePVC demo-1", "AddLearner demo-3"]],
    [
      "and gets its Pod",
      [three, g.removed("demo-1"), g.registered("demo-3")],
      ["DeletePVC demo-1", "StartPod demo-3 Join"],
    ],
    [
      "then the removed member's claim goes, before its Pod",
      [three, g.removed("demo-1"), g.starting("demo-3")],
      "DeletePVC demo-1",
    ],
    [
      "at once, if the successor's claim is refused",
      [three, g.removed("demo-1"), g.refusing("CreatePVC demo-3")],
      "DeletePVC demo-1",
    ],
    [
      "and its volume gets no Pod again",
      [three, g.removed("demo-1"), g.withoutPod("demo-1"), g.pvc("demo-1", { deleting: true })],
      "CreatePVC demo-3",
    ],
    [
      "a claim of another cluster is left alone",
      [three, g.planned("demo-7"), g.pvc("demo-7", { clusterID: "other", memberID: "b" })],
      "wait: nothing",
    ],
    ["a dead unknown member is removed", [long, g.unknownMember({ isLearner: false })], "RemoveMember unknown-ff"],
    [
      "unless the policy is Report",
      [long, g.unknownMember({}), g.spec({ repair: { unhealthyTimeoutSeconds: 5, unknownMembers: "Report" } })],
      "wait: nothing",
    ],
    [
      "a healthy member that a person replaces waits for its successor",
      [three, g.storedState({ replacing: "demo-1" })],
      "CreatePVC demo-3",
    ],
    [
      "an unhealthy one does not",
      [three, g.down("demo-1"), g.storedState({ replacing: "demo-1" })],
      "RemoveMember demo-1",
    ],
    [
      "a request acts once",
      [three, g.asked({ replace: "demo-1" }), g.storedState({ acted: { replace: "demo-1" } })],
      "wait: nothing",
    ],
  ]);
});
