import { describe } from "@jest/globals";
import { ANNOTATIONS, LABELS } from "../../src/api/names.js";
import * as g from "../given.js";
import { rows } from "../rows.js";

const notBootstrapped = g.all(g.storedState({ clusterID: undefined }), g.noQuorum);

describe("bootstrap: no empty volume bootstraps a second cluster", () => {
  const LEADING = { [LABELS.role]: "leader", [LABELS.serving]: "true" };
  const secondIsFit = [
    g.voters(1),
    g.wants(2),
    g.drained("demo-0"),
    g.learner("demo-1"),
    g.answers("demo-1", { inboundPeers: ["a0"] }),
  ];
  const lockedAgo =
    (ms: number): g.Change =>
    (world) =>
      (world.pod("demo-0").annotations[ANNOTATIONS.lockedAt] = new Date(g.NOW - ms).toISOString());
  rows([
    ["a new cluster gets one claim", [notBootstrapped], "CreatePVC demo-0"],
    [
      "an unbound claim gives way to a newer spec's",
      [
        notBootstrapped,
        g.planned("demo-0"),
        g.rolling({ storage: { size: "1Gi" } }),
        (w) => Object.assign(w.storedState, { good: w.revision.name, rollout: undefined }),
      ],
      "DeletePVC demo-0",
    ],
    [
      "a Pod that never had a node follows its claim",
      [
        notBootstrapped,
        g.starting("demo-0"),
        g.pod("demo-0", { node: undefined }),
        g.withoutPVC("demo-0"),
        (w) => (w.etcdMembers = []),
      ],
      "DeletePod demo-0",
    ],
    [
      "a Pod that runs unseen is kept while it alone keeps its volume",
      [
        notBootstrapped,
        g.starting("demo-0", { runningSince: g.NOW }),
        g.pvc("demo-0", { deleting: true, memberID: undefined }),
        (w) => (w.etcdMembers = []),
      ],
      /^wait/,
    ],
    [
      "a Pod that does not run follows its deleted claim",
      [
        notBootstrapped,
        g.starting("demo-0"),
        g.pvc("demo-0", { deleting: true, memberID: undefined }),
        (w) => (w.etcdMembers = []),
      ],
      "DeletePod demo-0",
    ],
    ["its only claim may bootstrap", [notBootstrapped, g.planned("demo-0")], "StartPod demo-0 New"],
    [
      "unless it has a member ID, and status says so",
      [notBootstrapped, g.planned("demo-0"), g.pvc("demo-0", { memberID: "a0" })],
      "wait: ClusterIDMismatch",
    ],
    [
      "or foreign data",
      [notBootstrapped, g.planned("demo-0"), g.pvc("demo-0", { foreignData: "cluster c9" })],
      "wait: ForeignData",
    ],
    [
      "with a second claim, neither may",
      [notBootstrapped, g.planned("demo-0"), g.planned("demo-1"), g.pvc("demo-0", { phase: "Bound" })],
      "StartPod demo-0 Locked",
    ],
    ["a cluster whose volumes are all gone is not bootstrapped again", [g.noQuorum], "wait: nothing"],
    [
      "a claim's record is enough, without the stored state's",
      [g.voters(1), g.withoutPod("demo-0"), notBootstrapped],
      /"clusterID":"c1"/,
    ],
    [
      "a bootstrap member gets no clients until its lock has set",
      [g.voters(1), g.drained("demo-0"), lockedAgo(0)],
      "wait: nothing",
    ],
    ["and then it does", [g.voters(1), g.drained("demo-0")], "LabelPod demo-0 {serving:true}"],
    ["no second member votes before that", [...secondIsFit, lockedAgo(2000)], "wait: Syncing"],
    ["but right after it", [...secondIsFit, lockedAgo(3000), g.pod("demo-0", { labels: LEADING })], "Promote demo-1"],
  ]);
});
