import { describe, expect, test } from "@jest/globals";
import { digest } from "../../../src/api/digest.js";
import { ANNOTATIONS, LABELS } from "../../../src/api/names.js";
import { clockRevision } from "../../../src/api/revision-clock.js";
import { formatTime } from "../../../src/api/time.js";
import { plan } from "../../../src/controller/plan.js";
import { restoreInputsDigest } from "../../../src/features/restore/job.js";
import { stepKey } from "../../../src/plan/step.js";
import * as g from "../../given.js";
import { rows } from "../../rows.js";

const FETCHED = { url: "s3://b/k", source: { clusterID: "c0" }, hasChanges: false, baseRevision: 5, revisionOffset: 0 };

describe("a restore", () => {
  const restoring = g.all(
    g.storedState({ clusterID: undefined }),
    g.noQuorum,
    g.spec({ restore: { backupName: "b" } }),
  );
  const bootstrapMember = (restore?: string) =>
    g.all(restoring, g.planned("demo-0"), g.pvc("demo-0", { restore, phase: "Bound" }));
  const job = (values: object) =>
    g.seeing({
      restoreJob: {
        inputs: restoreInputsDigest(g.given(restoring)),
        message: "it is damaged",
        endedAt: g.NOW,
        ...values,
      },
    });
  const request = digest({ kind: "Snapshot", restore: g.given(restoring).spec.restore });
  const fetched = (more = {}) =>
    g.all(
      bootstrapMember("Pending"),
      g.pvc("demo-0", { fetched: { ...FETCHED, job: "j1", fetchedAt: g.NOW, request, ...more } }),
    );
  const fetchJob = (more = {}) =>
    job({ stage: "Fetch", uid: "j1", state: "Succeeded", hasWorked: true, message: JSON.stringify(FETCHED), ...more });
  const failedOnVolume = job({ state: "Failed", hasWorked: true, endedAt: g.NOW - 60_000 });
  const recordAfter = (...changes) => g.firstStep(g.given(...changes)).annotations[ANNOTATIONS.fetched];

  test("records what was fetched, and forgets that before the files can differ from it", () => {
    expect(JSON.parse(recordAfter(bootstrapMember("Pending"), fetchJob()))).toMatchObject({ ...FETCHED, job: "j1" });
    expect([
      recordAfter(fetched({ request: "another source" })),
      recordAfter(fetched(), fetchJob({ uid: "j2", state: "Running" })),
      recordAfter(fetched(), job({ state: "Failed", endedAt: 0 })),
    ]).toEqual([null, null, null]);
  });

  rows([
    ["deletes its first Job once the result is recorded", [fetched(), fetchJob()], "DeleteRestoreJob demo-0"],
    ["and then starts the second", [fetched()], "StartRestoreJob demo-0"],
    [
      "fetches again onto the same volume",
      [bootstrapMember("Pending"), fetchJob({ state: "Failed", endedAt: 0 })],
      "DeleteRestoreJob demo-0",
    ],
    [
      "unless the spec asks for a larger one",
      [bootstrapMember("Pending"), g.pvc("demo-0", { size: 1 }), fetchJob({ state: "Failed", inputs: "old" })],
      "DeletePVC demo-0",
    ],
    [
      "gives up a Job whose Pod does not start",
      [bootstrapMember("Pending"), job({ state: "Waiting", createdAt: 0 })],
      "DeleteRestoreJob demo-0",
    ],
    ["keeps a version that a person has set", [fetched({ version: "3.7.5" })], "wait: RestoreFailed"],
    [
      "and otherwise takes the snapshot's",
      [fetched({ version: "3.7.5" }), g.seeing({ isVersionUnset: true })],
      /^SetVersion/,
    ],
    ["runs a Job before any Pod", [bootstrapMember("Pending")], "StartRestoreJob demo-0"],
    ["that fails starts nothing", [bootstrapMember("Pending"), job({ state: "Failed" })], "wait: RestoreFailed"],
    [
      "is tried again on the same volume",
      [bootstrapMember("Pending"), job({ state: "Failed", endedAt: 0 })],
      "DeleteRestoreJob demo-0",
    ],
    [
      "unless that was written to",
      [bootstrapMember("Pending"), job({ inputs: "old", hasWorked: true })],
      "DeletePVC demo-0",
    ],
    ["which soon gives up a first volume", [bootstrapMember("Pending"), failedOnVolume], "DeletePVC demo-0"],
    [
      "and waits longer before it gives up a third",
      [restoring, g.planned("demo-2"), g.pvc("demo-2", { restore: "Pending", phase: "Bound" }), failedOnVolume],
      "wait: RestoreFailed",
    ],
    ["starts its member locked", [bootstrapMember("Done")], "StartPod demo-0 Locked"],
    ["even if the claim's mark is lost", [bootstrapMember()], "StartPod demo-0 Locked"],
    [
      "does nothing to a bootstrapped cluster",
      [g.voters(3), g.spec({ restore: { backupName: "b" } })],
      "wait: nothing",
    ],
  ]);
});

describe("a recovery", () => {
  const lost = g.all(g.voters(3), g.noQuorum, g.crashed("demo-0", "invalid database", { isDamage: true }));
  const ask = (recover: string) => g.asked({ recover });
  const begun = g.storedState({ clusterID: undefined, recovery: { from: "demo-1", below: 3 } });
  const blind = g.all(g.voters(3), g.noQuorum, ...["demo-0", "demo-1", "demo-2"].map((name) => g.silent(name)));
  rows([
    ["is refused with quorum", [g.voters(3), ask("demo-1")], /Ignored.*has quorum/],
    ["and while the operator may only be blind", [blind, ask("demo-1")], /Ignored.*quorum of Pods is ready/],
    ["and from a member without data", [lost, ask("demo-0")], /Ignored.*hold data are: demo-1, demo-2/],
    ["is accepted otherwise", [lost, ask("demo-1/again")], /Accepted.*database of demo-1/],
    [
      "is refused from a member with less data than another",
      [lost, g.answers("demo-2", { revision: 5000 }), ask("demo-1")],
      /Ignored.*demo-2 is at 5000: name demo-2, or demo-1\/anyway/,
    ],
    ["unless that is meant", [lost, g.answers("demo-2", { revision: 5000 }), ask("demo-1/anyway")], /Accepted/],
    ["acts once", [lost, ask("demo-1"), g.storedState({ acted: { recover: "demo-1" } })], "wait: nothing"],
    ["first marks the old claims", [lost, begun], "RecordMember demo-2"],
    ["even one that is being deleted", [lost, begun, g.pvc("demo-2", { deleting: true })], "RecordMember demo-2"],
  ]);
  test("goes on from one mark and the new PVC when the stored state is lost, even past a claim that is kept for its foreign data", () => {
    const kept = g.all(g.planned("demo-3"), g.pvc("demo-3", { clusterID: "c1", isKept: true, foreignData: "c9" }));
    const cluster = g.given(
      lost,
      kept,
      g.planned("demo-4"),
      g.pvc("demo-4", { restore: "Pending" }),
      g.pvc("demo-2", { retired: "demo-1" }),
      (world) => (world.storedState = undefined),
    );
    expect([cluster.members, cluster.storedState]).toMatchObject([
      [{ name: "demo-4" }],
      { clusterID: undefined, next: 5, recovery: { from: "demo-1", below: 3 } },
    ]);
  });
  test.each([
    ["alone", g.all()],
    [
      "beside a PVC with foreign data",
      g.all(g.planned("demo-3"), g.pvc("demo-3", { clusterID: "c9", foreignData: "c9" })),
    ],
  ])("is not started by a stray mark %s", (_, other) => {
    const stray = g.pvc("demo-2", { retired: "demo-1" });
    const { retired, storedState } = g.given(lost, other, stray, (world) => (world.storedState = undefined));
    expect([retired, storedState.clusterID, storedState.recovery]).toEqual([[], "c1", undefined]);
  });
  test("is not offered while enough volumes are left and the timeout has not passed", () => {
    const status = g.statusGiven(lost, g.lasting(299));
    expect([status.survivor, JSON.stringify(status).includes("recover")]).toEqual([undefined, false]);
  });
  test("is offered at once when too few volumes are left", () =>
    expect(g.statusGiven(lost, g.withoutPod("demo-1"), g.withoutPVC("demo-1")).survivor).toBe("demo-2"));
  test("is offered from the survivor with the most data", () => {
    const { conditions } = g.statusGiven(lost, g.answers("demo-2", { revision: 50 }), g.lasting(300));
    expect(conditions.find(({ type }) => type === "Ready")?.message).toMatch(
      /demo-2 has the most data.*revision 50.*recover=demo-2$/,
    );
  });
});

describe("a recovery whose spec changes", () => {
  const copying = (state: string) =>
    g.all(
      g.planned("demo-1"),
      g.pvc("demo-1", { restore: "Pending", phase: "Bound" }),
      g.storedState({ clusterID: undefined, recovery: { from: "demo-0", below: 1 } }),
      g.noQuorum,
      g.seeing({ restoreJob: { inputs: "earlier", state, hasWorked: state !== "Waiting", message: "" } }),
    );
  rows([
    ["keeps a copy that is made", [copying("Succeeded")], /^RecordMember demo-1/],
    ["keeps a copy that is being made", [copying("Running")], /^wait/],
    ["starts afresh if none was begun", [copying("Waiting")], "DeleteRestoreJob demo-1"],
  ]);
});

describe("an EtcdRestore", () => {
  const spec = { clusterName: "demo", clusterID: g.given(g.voters(3)).clusterID, source: { backupName: "b" } };
  const restoredBy = { name: "r", uid: "r1", clusterID: spec.clusterID, raisedTo: clockRevision(g.NOW) };
  const asked = (more = {}) => g.seeing({ restores: [{ name: "r", uid: "r1", spec, ...more }] });
  const staged = (restore: string, more = {}) =>
    g.all(g.voters(3), g.planned("demo-3"), g.pvc("demo-3", { restore, restoredBy, phase: "Bound", ...more }));
  const due = (...changes) => plan(g.given(...changes)).due.map((step: any) => step.status?.message ?? stepKey(step));

  test("makes a claim, and holds joins back meanwhile", () => {
    const growing = [g.voters(3), g.spec({ replicas: 5 }), g.storedState({ replicas: 5 })];
    const started = (...changes) => plan(g.given(...growing, ...changes)).start.map(({ step }) => step);
    const [report]: any = started(asked());
    expect(report.status.message).toMatch(/^Restoring the backup b onto a new volume/);
    const reported = (world) => (world.seen.restores[0].status = report.status);
    expect(started(asked(), reported)).toMatchObject([{ kind: "CreatePVC", name: "demo-3", isRestored: true }]);
  });

  test("gives the cluster up only for a claim that is done, and while it still exists", () => {
    expect(g.firstStep(g.given(staged("Done"), asked()))).toMatchObject({
      storedState: { clusterID: undefined, recovery: { from: "demo-3", below: 3 } },
    });
    expect(due(staged("Pending"), asked())).toContain("StartRestoreJob demo-3");
    expect(due(staged("Done"), g.seeing({ restores: [] }))).toEqual(["DeletePVC demo-3"]);
    expect(due(staged("Done"))).toEqual([]);
  });

  test("begins again if the members have come near the restored revision, or an earlier release filled the PVC", () => {
    const near = g.answers("demo-1", { revision: restoredBy.raisedTo - 10 });
    const earlier = { restoredBy: { ...restoredBy, raisedTo: undefined } };
    for (const steps of [due(staged("Done"), near, asked()), due(staged("Done", earlier), asked())])
      expect(steps).toEqual([expect.stringMatching(/earlier attempt/), "DeletePVC demo-3"]);
  });

  test("fails when it has stood in one state until its deadline", () => {
    const changes = [staged("Pending")];
    const { status } = g.firstStep(g.given(...changes, asked()));
    expect(due(...changes, asked({ status }))).toEqual(["StartRestoreJob demo-3"]);
    expect(due(...changes, asked({ status: { ...status, deadline: formatTime(g.NOW - 2000) } }))).toEqual([
      expect.stringMatching(/^Nothing has changed, because it made no progress for 10 minutes/),
    ]);
  });

  test("neither uses nor deletes a claim that is annotated with foreign data, and makes another", () => {
    const foreignData = "a guess";
    expect(due(staged("Done", { foreignData }), asked())).toEqual([expect.any(String), "RecordMember demo-3"]);
    expect(due(staged("Done", { foreignData, isKept: true }), asked())).toContain("CreatePVC demo-4");
  });

  test("that has ended keeps a claim with a member's ID, as it may hold that member's data", () => {
    const { memberID } = g.given(g.voters(3)).members[0].pvc;
    const step = g.firstStep(g.given(staged("Done", { memberID }), g.seeing({ restores: [] })));
    expect(step).toMatchObject({ kind: "RecordMember", member: { name: "demo-3" }, labels: { [LABELS.kept]: "true" } });
  });

  test("starts no member on a claim that is not done, whatever the stored state's cluster ID", () => {
    const observed = g.given(staged("Pending"), asked(), g.storedState({ clusterID: "edited" }));
    expect(observed.members.map(({ name }) => name)).toEqual(["demo-0", "demo-1", "demo-2"]);
  });

  test("does not wait for a claim that is stuck in its deletion", () =>
    expect(due(staged("Pending", { deleting: true }), asked())).toContain("CreatePVC demo-4"));

  test("for another cluster ID fails", () =>
    expect(due(g.voters(3), asked({ spec: { ...spec, clusterID: "0" } }))).toEqual([
      expect.stringMatching(/^Nothing has changed/),
    ]));
});
