import { describe, expect, test } from "@jest/globals";
import { planBackups } from "../../../src/features/backup/plan.js";
import { lastBackupMarker, planShipper, shippingFacts } from "../../../src/features/backup/shipper/plan.js";
import { recoverableWindow } from "../../../src/features/backup/shipper/status.js";
import { backupVerdict } from "../../../src/features/backup/status.js";

const destination = { volume: { claimName: "files" } };
const backup = { destination, continuous: { enabled: true } };
const window = {
  recoverableFrom: "2030-01-01T00:00:01.000Z",
  recoverableUntil: "2030-01-02T00:00:00.000Z",
  recoverableRevision: 9,
};
const clusterWith = (policy = {}, status = {}, spec = {}): any => ({
  spec: { replicas: 1, backup: { ...backup, ...policy }, ...spec },
  lastStatus: { clusterID: "a1", version: "3.7.5", backup: window, ...status },
});

test("only progress ends a trouble, and not a Pod that has started again", () => {
  const after = (last, now: number, report?) =>
    shippingFacts({ cluster: clusterWith(), backups: [], now, shipper: { pods: [], report } }, undefined, last);
  const failing = after(undefined, 1);
  const restarted = after(failing, 2, { needsSnapshot: false, hasProgressed: false });
  expect(restarted!.trouble).toEqual({ message: "it has no Pod", since: 1 });
  expect(after(restarted, 3, { needsSnapshot: false, hasProgressed: true })!.trouble).toBeUndefined();
});

test.each([
  ["nothing", {}, {}, window],
  ["the destination", { destination: { volume: { claimName: "other" } } }, {}, undefined],
  ["the key", { encryption: { recipients: ["age1new"] } }, {}, undefined],
  ["the minor version", {}, { version: "3.6.17" }, undefined],
])("after a change of %s, the shipper's last report gives the window that still holds", (_, policy, status, wanted) => {
  const report = { needsSnapshot: false, version: "3.7.5", window };
  const shipping = shippingFacts({ cluster: clusterWith(), backups: [], now: 0, shipper: { pods: [], report } });
  const times = { startTime: "2030-01-01T00:00:00Z", completionTime: "2030-01-01T00:00:05Z" };
  const backups = [{ status: { phase: "Succeeded", key: "demo/a1/x.db", destination, version: "3.7.5", ...times } }];
  const cluster = clusterWith(policy, status);
  for (const facts of [shipping, undefined])
    expect(
      recoverableWindow({ cluster, spec: cluster.spec, clusterID: "a1", backups, shipping: facts } as any),
    ).toEqual(wanted);
});

test("a pause keeps the shipper, unless it writes to other keys than the spec names", () => {
  const steps = (hasOtherRecipients: boolean) => {
    const pods: any = [{ name: "shipper", isCurrent: false, hasOtherRecipients }];
    const cluster = clusterWith({}, {}, { paused: true });
    return planShipper({ cluster, backups: [], now: 0, shipper: { pods } }, true).map(({ kind }) => kind);
  };
  expect([steps(false), steps(true)]).toEqual([[], ["DeleteShipper"]]);
});

test("BackupReady counts no backup of an unrelated cluster of the same name, and is not True without a base", () => {
  const reasonWith = (history: string, shipping?: object) => {
    const cluster = { ...clusterWith({}, { lineage: { ancestors: [{ clusterID: "b2" }] } }), createdAt: 2 };
    const backups = [{ name: "old", createdAt: 1, status: { phase: "Succeeded", key: `demo/${history}/x.db` } }];
    return backupVerdict({ cluster, spec: cluster.spec, clusterID: "a1", backups, shipping } as any).reason;
  };
  expect(["a1", "b2", "c3"].map((id) => reasonWith(id))).toEqual(["BackupSucceeded", "BackupSucceeded", "NoBackupYet"]);
  expect(reasonWith("a1", { clusterID: "a1", needsSnapshot: true })).toBe("NoBackupYet");
});

describe("a snapshot that shortens the replay", () => {
  const NOON = Date.parse("2030-01-01T12:00:00Z");
  const ended = (madeFor: string, secondsAgo: number, { phase = "Succeeded", seconds = 5, ...more } = {} as any) => {
    const [startTime, completionTime] = [secondsAgo + seconds, secondsAgo].map((n) =>
      new Date(NOON - n * 1000).toISOString(),
    );
    const status = { phase, key: "demo/a1/x.db", destination, startTime, completionTime };
    return {
      name: madeFor,
      madeFor,
      isKept: true,
      hasFinalizer: false,
      spec: { deletionPolicy: "Retain" },
      status,
      ...more,
    };
  };
  const observe = (backups: any[], report = {}, policy = {}): any => ({
    cluster: { ...clusterWith(policy), name: "demo", namespace: "a", createdAt: NOON },
    backups,
    now: NOON,
    shipper: {
      pods: [{ isCurrent: true }],
      report: { slowReplayFrom: 7, listedAfter: lastBackupMarker(backups), ...report },
    },
  });
  const inTwoMinutes = { schedule: "2 12 * * *" };

  test.each([
    ["follows the last one at once", [ended("replay/1", 1)], {}, {}, ["replay/7"]],
    ["waits for a backup that runs", [ended("replay/1", 1, { phase: "Running" })], {}, {}, []],
    ["waits a minute after a failure", [ended("replay/7", 59, { phase: "Failed" })], {}, {}, []],
    ["is then tried again", [ended("replay/7", 61, { phase: "Failed" })], {}, {}, ["replay/7"]],
    ["waits a minute after one that did not help", [ended("replay/7", 59)], {}, {}, []],
    ["goes before the schedule if it ends in time", [ended("changes", 9)], {}, inTwoMinutes, ["replay/7"]],
    ["leaves the turn to the schedule otherwise", [ended("changes", 9, { seconds: 200 })], {}, inTwoMinutes, []],
    ["delays no snapshot that the window needs", [ended("replay/1", 1)], { needsSnapshot: true }, {}, ["changes"]],
  ])("%s", (_, backups, report, policy, wanted) =>
    expect(planShipper(observe(backups, report, policy), true).map((step: any) => step.madeFor)).toEqual(wanted),
  );

  test("keeps its object only while it is among the last three, or would take its file along", () => {
    const backups = [
      ended("changes", 9),
      ended("replay/1", 8, { hasFinalizer: true, hasConfigMap: true, spec: { deletionPolicy: "Delete" } }),
      ...[2, 3, 4, 5].map((n) => ended(`replay/${n}`, 7 - n)),
    ];
    const { steps } = planBackups(observe(backups), { refusals: {} });
    expect(steps.flatMap((step) => (step.kind === "DeleteBackup" ? step.backup.name : []))).toEqual(["replay/2"]);
  });
});
