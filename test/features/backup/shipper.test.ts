import { expect, test } from "@jest/globals";
import { planShipper, shippingFacts } from "../../../src/features/backup/shipper/plan.js";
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
