import { expect, test } from "@jest/globals";
import { createPainter, renderScreen } from "../../../src/cli/screen.js";
import { plan } from "../../../src/controller/plan.js";
import * as g from "../../given.js";

const URL = "http://old:2379";
const member = { id: "b0", name: "old-0", peerURLs: ["http://old-0.peers:2380"], isLearner: false };
const inspection = { quota: 2 ** 31, hasAuth: false, selectors: [] };

/** An empty cluster, and a source of one that is fit but for these changes. */
const checking =
  (answer: object = {}, facts: object = {}, adopt: object = {}): g.Change =>
  (world) => {
    g.spec({ tls: { mode: "Disabled" }, adopt: { endpoints: [URL], ...adopt } })(world);
    Object.assign(world, {
      storedState: undefined,
      hasQuorum: false,
      seen: { source: { missing: [], inspection, ...facts } },
    });
    world.cluster.adoptionMarker = { owner: world.cluster.uid };
    const usual = { kind: "Answer", clusterID: "c2", memberID: "b0", version: "3.6.17", dbSize: 2 ** 20, alarms: [] };
    world.probes[URL] = { ...usual, isLinearizable: true, etcdMembers: [member], ...answer };
  };

test("a fit source is recorded before anything is made", () =>
  expect(plan(g.given(checking())).due).toMatchObject([
    { kind: "WriteStoredState", storedState: { clusterID: "c2", adoption: { stage: "Joining", version: "3.6.17" } } },
  ]));

test.each<[string, object, object, RegExp]>([
  ["no quorum", { isLinearizable: false }, {}, /it has no quorum/],
  ["an alarm", { alarms: [{ alarm: "NOSPACE" }] }, {}, /the alarm NOSPACE: fix its cause/],
  ["an old version", { version: "3.4.30" }, {}, /upgrade it to 3\.5\.6/],
  ["a version that cannot go to the spec's", { version: "3.5.15" }, {}, /set that to 3\.5\.15/],
  ["a learner", { etcdMembers: [member, { ...member, id: "b1", name: "", isLearner: true }] }, {}, /b1 is a learner/],
  [
    "a silent member",
    { etcdMembers: [member, { ...member, id: "b1", name: "old-1" }] },
    {},
    /old-1 does not serve the operator's reads/,
  ],
  [
    "etcd's default peer URL",
    { etcdMembers: [{ ...member, peerURLs: ["http://localhost:2380"] }] },
    {},
    /member update/,
  ],
  [
    "peers with TLS",
    { etcdMembers: [{ ...member, peerURLs: ["https://old-0:2380"] }] },
    {},
    /peerCASecretName.*tls\.mode/,
  ],
  ["no metrics", {}, { inspection: { ...inspection, quota: undefined } }, /does not serve \/metrics/],
  [
    "a user that is not root",
    {},
    { inspection: { ...inspection, refusal: "permission denied" } },
    /not accept quorate as root/,
  ],
  ["another EtcdCluster", {}, { takenBy: "ns/other" }, /the EtcdCluster ns\/other runs it/],
  [
    "a member of an EtcdCluster that another operator runs",
    { etcdMembers: [member, { ...member, id: "b1", name: "new-0", clientURLs: ["http://new-0.far.svc:2379"] }] },
    {},
    /the EtcdCluster far\/new runs it/,
  ],
  [
    "a namesake in this namespace",
    {},
    { isInNamespace: true, remoteEndpoint: "http://old.staging.svc:2379" },
    /is in another namespace/,
  ],
  ["a minor version below the default", { version: "3.5.37" }, {}, /set spec\.version to 3\.5\.37/],
  ["a check that fails", {}, { inspection: undefined, failure: "timed out" }, /its check failed: timed out/],
])("a source with %s is not touched", (_, answer, facts, words) => {
  const { due, underWay } = plan(g.given(checking(answer, facts)));
  expect([due, underWay[0]?.message]).toEqual([[], expect.stringMatching(words)]);
});

test("a source that is too old to take both schemes is not touched", () => {
  const spec = g.spec({ version: "3.5.37", tls: { plaintextClients: "Allowed" }, adopt: { endpoints: [URL] } });
  const dueFor = (version: string) => plan(g.given(checking({ version }), spec));
  expect(dueFor("3.5.7")).toMatchObject({
    due: [],
    underWay: [{ message: expect.stringContaining("from etcd 3.5.8") }],
  });
  expect(dueFor("3.5.8").due).toMatchObject([{ kind: "WriteStoredState" }]);
});

test("a source whose members have Services like quorate's is no other adopter", () => {
  const etcdMembers = [{ ...member, clientURLs: ["http://old-0.apps.svc:2379"] }];
  expect(plan(g.given(checking({ etcdMembers }))).due).toMatchObject([{ kind: "WriteStoredState" }]);
});

test("without adopt, a checked cluster stays empty by its marker or by its status alone", () => {
  const lastStatus = g.statusGiven(checking({}, {}, { checkOnly: true }));
  const reasonWith = (cluster: object) =>
    plan(g.given(checking(), g.spec({ adopt: undefined }), (world) => Object.assign(world.cluster, cluster)))
      .underWay[0]?.reason;
  expect([reasonWith({}), reasonWith({ adoptionMarker: undefined, lastStatus })]).toEqual(["Withdrawn", "Withdrawn"]);
});

test("the plugin shows a check that passed as nothing wrong", () => {
  const status = g.statusGiven(checking({}, {}, { checkOnly: true }));
  const text = renderScreen(
    { metadata: { namespace: "ns", name: "demo", generation: 1 }, status } as any,
    createPainter(false),
  );
  expect(text).toMatch(/What happens next\n {2}The source is cluster c2 .*Nothing stops an adoption/);
  expect(text).not.toContain("wrong");
});

test("a withdrawn adoption deletes its Secrets before it lets the EtcdCluster go", () => {
  const withdrawn =
    (leftovers: string[]): g.Change =>
    (world) => {
      const storedState = {
        format: 1,
        next: 2,
        acted: {},
        adoption: { stage: "Withdrawn", source: {}, clusterID: "c2", owner: world.cluster.uid },
      };
      Object.assign(world, { storedState, seen: { withdrawal: { leftovers, isNamespaceDeleted: false } } });
      Object.assign(world.cluster, { awaitsWithdrawal: true, hasWithdrawFinalizer: true });
    };
  const dueWith = (...leftovers: string[]) => plan(g.given(checking(), withdrawn(leftovers))).due;
  expect(dueWith("demo-keyring")).toMatchObject([{ change: { action: "Delete", name: "demo-keyring" } }]);
  expect(dueWith()).toMatchObject([{ kind: "MarkAdoption", hasFinalizer: false }]);
});
