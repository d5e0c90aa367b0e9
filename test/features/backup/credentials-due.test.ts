import { expect, test } from "@jest/globals";
import { BackupPolicy } from "../../../src/api/backup.js";
import { backUpNewCredentials } from "../../../src/features/backup/credentials-due.js";

const now = Date.parse("2030-01-01T12:00:00Z");
const policy = BackupPolicy.parse({ schedule: "@daily", destination: { volume: { claimName: "v" } } });
const AVAILABLE = { type: "Available", status: "True" };

const backup = (credentialsID: string | undefined, status = {}, madeFor?: string) => ({
  madeFor,
  status: { phase: "Succeeded", key: "ns/demo/c1/a.db.age", destination: policy.destination, credentialsID, ...status },
});
const failedAgo = (seconds: number) =>
  backup(
    undefined,
    { phase: "Failed", completionTime: new Date(now - seconds * 1000).toISOString() },
    "credentials/new",
  );

test.each<[string, boolean, object[], { spec?: object; status?: object }?]>([
  ["the newest backup has other credentials", true, [backup("new"), backup("old")]],
  ["the newest backup has none", true, [backup(undefined)]],
  ["the newest backup has them", false, [backup("old"), backup("new")]],
  ["there is no backup yet", false, []],
  ["a backup is running", false, [backup("old"), backup(undefined, { phase: "Running" })]],
  ["the last try has just failed", false, [backup("old"), failedAgo(10)]],
  ["the last try failed long ago", true, [backup("old"), failedAgo(400)]],
  ["an older agent has left them out", false, [backup(undefined, {}, "credentials/new")]],
  ["backups are only on demand", true, [backup("old")], { spec: { backup: { ...policy, schedule: null } } }],
  ["the cluster is paused", false, [backup("old")], { spec: { paused: true } }],
  ["another site takes the backups", false, [backup("old")], { status: { backupsSuspended: true } }],
  [
    "a rotation is under way",
    false,
    [backup("old")],
    { status: { conditions: [AVAILABLE, { reason: "RotatingCA" }] } },
  ],
])("if %s, a backup is due: %s", (...[, isDue, backups, change]) => {
  const cluster = {
    name: "demo",
    namespace: "ns",
    createdAt: 0,
    spec: { replicas: 1, backup: policy, ...change?.spec },
    lastStatus: { clusterID: "c1", conditions: [AVAILABLE], ...change?.status },
  };
  expect(backUpNewCredentials({ now, cluster, backups, credentialsID: "new" } as any)).toEqual(
    isDue ? [{ kind: "CreateBackup", name: "demo-20300101-120000", madeFor: "credentials/new" }] : [],
  );
});
