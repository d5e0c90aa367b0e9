import { describe, expect, test } from "@jest/globals";
import { Adopt } from "../../../src/api/adoption.js";
import { guard } from "../../../src/member/guard.js";
import { servingSelector } from "../../../src/cluster/objects/service.js";
import { namedRevision } from "../../../src/revision/revision.js";
import { plan } from "../../../src/controller/plan.js";
import { releasePVC } from "../../../src/member/leave.js";
import * as g from "../../given.js";
import { rows } from "../../rows.js";

const adopt = Adopt.parse({ endpoints: ["https://old:2379"], statefulSetName: "old", serviceName: "old" });
const backends = [{ name: "its Pod old-0", isReady: true, identity: { clusterID: "c1", memberID: "a" } }];
const statefulSet = {
  backends,
  name: "old",
  resourceVersion: "1",
  replicas: 3,
  start: 0,
  deletesPVCs: false,
  running: [0, 1, 2],
};
const service = {
  name: "old",
  resourceVersion: "1",
  type: "ClusterIP",
  selector: {},
  ports: [{ port: 2379 }],
  backends,
};

/** A source of three, whose first member leads. Their IDs are those that `old-10` to `old-12` would have. */
const adopting =
  (stage: string): g.Change =>
  (world) => {
    const { endpoints, peerAddress, statefulSetName, serviceName } = adopt;
    const source = { endpoints, peerAddress, statefulSetName, serviceName };
    g.spec({ adopt })(world);
    world.revision = namedRevision("demo", { ...world.revision.template, peerClientCertificate: "WithoutNames" });
    world.revisions[world.revision.name] = world.revision.template;
    world.storedState.good = world.revision.name;
    world.storedState.adoption = {
      stage,
      owner: "u",
      clusterID: "c1",
      version: "3.6.17",
      quota: 2 ** 31,
      source,
      clientURLs: [],
    };
    world.cluster.hasWithdrawFinalizer = true;
    world.cluster.adoptionMarker = { owner: world.cluster.uid, record: world.storedState.adoption };
    world.leader = "old-10";
    world.seen = { source: { missing: [], statefulSet, service } };
    for (const n of [0, 1, 2]) {
      const id = g.idOf(`old-1${n}`);
      world.etcdMembers.push({ id, name: `old-${n}`, peerURLs: [`https://old-${n}.old-peers:2380`], isLearner: false });
      const answer = { kind: "Answer", clusterID: "c1", memberID: id, term: 2, appliedIndex: 5000, version: "3.6.17" };
      world.probes[`https://old-${n}:2379`] = {
        ...answer,
        alarms: [],
        dbSize: 1,
        isLinearizable: true,
        etcdMembers: world.etcdMembers,
      };
    }
  };

const recorded: g.Change = ({ pvcs, storedState }) =>
  pvcs.forEach((pvc) => (pvc.adoption = JSON.stringify(storedState.adoption)));
const ours = (count: number) => g.all(g.voters(count), g.wants(3), recorded);
const seen =
  (facts: (world: g.World) => object): g.Change =>
  (world) =>
    Object.assign((world.seen as any).source, facts(world));
const gone =
  (n: number): g.Change =>
  (world) => {
    delete world.probes[`https://old-${n}:2379`];
    world.cutOff.push(g.idOf(`old-1${n}`));
  };
const weLead: g.Change = (world) => (world.leader = "demo-0");

describe("before the cutover", () => {
  const joining = adopting("Joining");
  rows([
    ["a member joins", [joining], "CreatePVC demo-0"],
    ["the source stays the majority", [joining, ours(2)], "wait: AwaitingCutover"],
    ["a dead member of the source is left alone", [joining, ours(2), gone(2), g.lasting(400)], "wait: AwaitingCutover"],
    ["the leadership goes back to the source", [joining, weLead, ours(2)], "MoveLeader demo-0 to old-0"],
    ["the annotation begins it", [joining, ours(2), g.asked({ cutover: "c1" })], /The cutover has begun/],
    [
      "but not while it would delete volumes",
      [
        joining,
        ours(2),
        g.asked({ cutover: "c1" }),
        g.storedState({ acted: { cutover: "c1" } }),
        seen(() => ({ statefulSet: { ...statefulSet, deletesPVCs: true } })),
      ],
      "wait: SourceUnfit",
    ],
    [
      "checkOnly withdraws",
      [joining, ours(1), g.spec({ adopt: { ...adopt, checkOnly: true } })],
      "RemoveMember demo-0",
    ],
  ]);

  test.each([
    [9, "DeletePVC"],
    [1, "RecordMember"],
  ])("an unlisted member at revision 9, beside a source at %d, gets the step %s", (revision, kind) => {
    const sourceAt: g.Change = ({ probes, etcdMembers }) =>
      [0, 1, 2].forEach((n) => Object.assign(probes[`https://old-${n}:2379`]!, { revision, etcdMembers }));
    const observed = g.given(joining, ours(1), g.removed("demo-0"), sourceAt);
    const member = observed.members.find(({ name }) => name === "demo-0")!;
    expect(releasePVC(observed, { ...member, clocks: { ...member.clocks, storedRevision: 9 } })?.kind).toBe(kind);
  });

  const rival =
    (isLearner: boolean, namespace = "zzz"): g.Change =>
    ({ etcdMembers }) => {
      const url = (port: number) => [`https://demo-0.${namespace}.svc:${port}`];
      etcdMembers.push({ id: "f0", name: "demo-0", peerURLs: url(2380), clientURLs: url(2379), isLearner });
    };
  const yields = (...changes: g.Change[]) => g.firstStep(g.given(joining, ...changes))?.storedState?.adoption.yieldsTo;

  test("of two adopters, the one that is behind leaves, and the name decides a tie", () => {
    expect(yields(rival(true))).toBe("zzz/demo");
    expect(yields(ours(1), rival(true, "aaa"))).toBeUndefined();
    expect(yields(ours(1), rival(false))).toBeUndefined();
    expect(yields(ours(1), rival(false, "aaa"))).toBe("aaa/demo");
  });

  test("another adopter's voter is not counted as the source's, and blocks the cutover", () => {
    const changes = [joining, ours(2), rival(false), g.spec({ adopt: { ...adopt, cutover: "Auto" } })];
    expect(g.given(...changes).members.filter(({ owner }) => owner.kind === "Source")).toHaveLength(3);
    expect(plan(g.given(...changes))).toMatchObject({ due: [], underWay: [{ reason: "SourceUnfit" }] });
  });

  test("the guard lets no feature outvote the source, or remove its members", () => {
    const observed = g.given(joining, ours(2), g.learner("demo-2"));
    const member = (name: string) => observed.members.find((each) => each.name === name)!;
    expect(guard(observed, { kind: "Promote", member: member("demo-2") }).step).toBeUndefined();
    expect(guard(observed, { kind: "RemoveMember", member: member("old-2") }).step).toBeUndefined();
    expect(guard(observed, { kind: "RemoveMember", member: member("demo-2") }).step).toBeDefined();
  });

  test("a lost stored state is rebuilt with the adoption, even if no member has started", () => {
    const lost: g.Change = (world) => (world.storedState = undefined);
    expect(g.given(joining, g.planned("demo-0"), recorded, lost).storedState).toMatchObject({
      clusterID: "c1",
      adoption: { stage: "Joining" },
    });
  });
});

describe("the cutover", () => {
  const cutting = adopting("CuttingOver");
  const turned = g.all(
    cutting,
    weLead,
    ours(3),
    seen(({ cluster }) => ({ service: { ...service, selector: servingSelector(cluster) } })),
  );
  const scaled = (running: number[]) => seen(() => ({ statefulSet: { ...statefulSet, replicas: 2, running } }));
  rows([
    ["lets the rest join", [cutting, ours(2)], "CreatePVC demo-2"],
    ["then moves the leadership", [cutting, ours(3)], "MoveLeader old-0 to demo-0"],
    ["then turns the Service", [cutting, weLead, ours(3)], "TurnService"],
    ["then stops the last Pod", [turned], "StopSourceMember old-2"],
    ["unless the quorum cannot spare it", [turned, gone(0), gone(1)], "wait: QuorumAtRisk"],
    ["removes no member whose Pod could start again", [turned, scaled([0, 1, 2]), gone(2)], "wait: CuttingOver"],
    ["removes it once its Pod is going", [turned, scaled([0, 1]), gone(2)], "RemoveMember old-2"],
    ["goes on if adopt is taken out", [turned, g.spec({ adopt: undefined })], "StopSourceMember old-2"],
    [
      "stops no Pod of a StatefulSet that answers for another cluster",
      [
        turned,
        seen(() => ({ statefulSet: { ...statefulSet, backends: [{ name: "p", identity: { clusterID: "c9" } }] } })),
      ],
      "wait: SourceUnfit",
    ],
  ]);

  describe("when the EtcdCluster is deleted", () => {
    const deleted: g.Change = ({ cluster }) => (cluster.awaitsWithdrawal = true);
    const recordedRouting = (selector: object) =>
      seen((world: any) => ({ service: { ...world.seen.source.service, original: { selector, ports: [] } } }));
    rows([
      ["removes a member that it has stopped", [turned, deleted, scaled([0, 1]), gone(2)], "RemoveMember old-2"],
      ["switches the Service back", [turned, deleted, recordedRouting({ app: "old" })], "RestoreService"],
      ["or asks a person to, if it had no selector", [turned, deleted, recordedRouting({})], "wait: CuttingOver"],
      [
        "waits for a source that has no quorum of its own",
        [cutting, weLead, ours(3), deleted, gone(0), gone(1)],
        "wait: CuttingOver",
      ],
      ["and then withdraws", [cutting, weLead, ours(3), deleted], /The cutover is given up.*old-0, old-1, old-2/],
    ]);

    test("asks for a stopped member of the source before it reports a join that etcd refuses", () => {
      const { conditions } = g.statusGiven(cutting, weLead, ours(3), g.wants(5), deleted, gone(0), gone(1));
      expect(conditions.find(({ type }) => type === "Adopted")?.message).toContain("Start old-0, old-1 again");
    });
  });
});

describe("a member that the source has added itself", () => {
  const unstarted: g.Change = (world) => {
    g.etcdMember("old-12", { name: "" })(world);
    delete world.probes["https://old-2:2379"];
  };
  rows([
    ["lets ours join once it has started", [adopting("Joining"), g.planned("demo-0")], "AddLearner demo-0"],
    [
      "but not before, or it could never start",
      [adopting("Joining"), g.planned("demo-0"), g.planned("demo-1"), unstarted],
      "wait: WaitingForQuorum",
    ],
  ]);
});
