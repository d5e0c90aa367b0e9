import { expect, test } from "@jest/globals";
import { supersededKey } from "../../../src/api/succession.js";
import { readSuccessor } from "../../../src/cluster/observe/succession.js";
import { plan } from "../../../src/controller/plan.js";
import { describeKeyRotation, keyRotationStep, rotateCredentials } from "../../../src/features/certificates/request.js";
import {
  forgetRejoinedSites,
  storeStaleRole,
  supersededKeySteps,
} from "../../../src/features/sites/failover/record.js";
import { answerForgetRequest } from "../../../src/features/sites/move/forget.js";
import { wantedRecord } from "../../../src/features/sites/record.js";
import * as g from "../../given.js";
import { ANSWER, east, EAST, recorded, storedSite, WEST } from "./given.js";

const SUCCESSOR = { clusterID: "c2", site: "west", time: "2030-01-01T00:00:00Z" };
const primary = g.all(g.voters(3), recorded("east", [EAST, { ...WEST, role: "Standby" } as any]));
const seen: g.Change = (world) => {
  const factsAt = world.factsAt.bind(world);
  world.factsAt = (now) => ({ ...factsAt(now), successor: SUCCESSOR });
};
const stored = g.storedState({ supersededBy: SUCCESSOR });
const stopped: g.Change = (world) => Object.assign(world, { pods: [], probes: {}, hasQuorum: false });
const due = (...changes: g.Change[]): any[] => plan(g.given(primary, ...changes)).due;
const kinds = (...changes: g.Change[]) => due(...changes).map(({ kind }) => kind);

test("only the record for this cluster, at an address that leads to another cluster, counts", async () => {
  const read = (clusterID: string, key: string) => {
    const facts: any = { cluster: { spec: { site: {} } }, storedState: { clusterID: "c1" }, pods: [] };
    const keys = { read: () => Promise.resolve([{ key, value: JSON.stringify(SUCCESSOR) }]) };
    return readSuccessor(facts, { "https://west": { ...ANSWER, clusterID } as any }, {
      clientOf: () => ({ keys }),
    } as any);
  };
  const results = [read("c2", supersededKey("c1")), read("c2", supersededKey("c0")), read("c1", supersededKey("c1"))];
  expect(await Promise.all(results)).toEqual([SUCCESSOR, undefined, undefined]);
});

test("an old primary stores the record, and stops its voters whatever that costs the quorum", () => {
  expect(due(seen)).toMatchObject([
    { kind: "WriteStoredState", storedState: { supersededBy: SUCCESSOR }, events: [{ reason: "Superseded" }] },
    { kind: "DeletePod" },
  ]);
  expect(due(stored, g.withoutPod("demo-0"), g.withoutPod("demo-1"))).toMatchObject([{ member: { name: "demo-2" } }]);
});

test("it starts no member, even before the record is stored or after the stored state is lost", () => {
  const lost = g.all(g.pvc("demo-1", { supersededBy: SUCCESSOR }), (world) => (world.storedState = undefined));
  for (const change of [seen, lost]) expect(kinds(stopped, change)).toEqual(["WriteStoredState", "RecordMember"]);
  expect(kinds(stopped, stored, g.asked({ recover: "demo-0" }))).toEqual(["RecordMember"]);
});

test("its status says so, offers no recovery, and suspends the backups", () => {
  const status = g.statusGiven(primary, stopped, stored);
  const reasons = Object.fromEntries(status.conditions.map(({ type, reason }) => [type, reason]));
  expect(reasons).toMatchObject({ Ready: "Superseded", Available: "Superseded", SitesConnected: "Superseded" });
  expect([status.survivor, Boolean(status.backupsSuspended)]).toEqual([undefined, true]);
});

test("a paused one stores the record, and says that its members still run", () => {
  expect(kinds(seen, g.spec({ paused: true }))).toEqual(["WriteStoredState"]);
  const { conditions } = g.statusGiven(primary, stored, g.spec({ paused: true }));
  expect(conditions.find(({ type }) => type === "Ready")?.message).toMatch(/still run.*resume it/);
});

test("its deletion keeps the volumes under terminationPolicy: Delete", () => {
  const deleted = g.all(g.spec({ terminationPolicy: "Delete" }), (world) =>
    Object.assign(world.cluster, { deleting: true, hasFinalizer: true }),
  );
  expect(due(stored, deleted)).toEqual([{ kind: "SetFinalizer", isPresent: false }]);
});

const PREDECESSOR = { clusterID: "c0", site: "west", time: SUCCESSOR.time, services: ["demo-9"], hosts: [] };
const failedOver = (records: any[], keys = {}) =>
  g.all(
    g.voters(3),
    east({ role: "Standby" }),
    g.storedState({ supersedes: [PREDECESSOR], recovery: { from: "demo-9", below: 0, isFailover: true } }),
    recorded("east", records, keys),
  );

test("the new cluster writes the record once, and again if it came with a restore", () => {
  const writes = (keys = {}) => supersededKeySteps(g.given(failedOver([EAST], keys))).length;
  const key = supersededKey("c0");
  expect([writes(), writes({ [key]: {} }), writes({ [key]: { clusterID: "c9" } })]).toEqual([1, 0, 1]);
});

test("the old address is given up when that site joins again, or is forgotten", () => {
  const alone = g.given(failedOver([EAST]));
  const dropped = { change: { supersedes: undefined } };
  expect(forgetRejoinedSites(alone)).toBeUndefined();
  expect(forgetRejoinedSites(g.given(failedOver([EAST, WEST])))).toStrictEqual(dropped);
  expect(answerForgetRequest(alone, "west/now")).toMatchObject(dropped);
});

test("the credentials with which the old site learns that it is superseded are not rotated until it is forgotten", () => {
  const reply = (...changes: g.Change[]) =>
    JSON.stringify(rotateCredentials(g.given(failedOver([EAST]), ...changes), "1") ?? {});
  expect(reply()).toMatch(/ignored.*west could no longer learn that it is superseded/);
  expect(reply(g.storedState({ supersedes: undefined }))).not.toContain("west");
});

test("a rotation that was accepted before the failover waits until the old site is forgotten", () => {
  const accepted = g.all(failedOver([EAST]), g.storedState({ rotation: { request: "1", retiring: [] } }));
  const [provided, next]: any[] = [{ client: {}, peer: {} }, {}];
  const step = (...changes: g.Change[]) => keyRotationStep(g.given(accepted, ...changes), provided, next);
  expect([step(), step(g.storedState({ supersedes: undefined }))]).toEqual([undefined, { begin: "1" }]);
  expect(describeKeyRotation(g.given(accepted))).toMatch(/not replaced yet: the site west could no longer learn/);
});

test("the old manifest's role neither shrinks the new cluster, nor hands it to a site that joins later", () => {
  const role = (...changes: g.Change[]) => {
    const observed = g.given(...changes);
    return wantedRecord(observed, observed.storedState.site!).role;
  };
  const stale = storedSite({ hasStaleRole: true });
  const alone = g.given(failedOver([EAST]));
  expect([alone.replicas, storeStaleRole(alone)?.change.site?.hasStaleRole]).toEqual([3, true]);
  expect([role(failedOver([EAST])), role(failedOver([EAST, WEST]), stale)]).toEqual(["Voter", "Voter"]);
  expect(storeStaleRole(g.given(failedOver([EAST, WEST]), stale, east()))?.change.site?.hasStaleRole).toBeUndefined();
  expect(role(failedOver([EAST, WEST]))).toBe("Standby");
});
