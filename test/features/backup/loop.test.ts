import { expect, test } from "@jest/globals";
import { formatTime } from "../../../src/api/time.js";
import { BackupLoop } from "../../../src/features/backup/loop.js";
import { KubeError } from "../../../src/kube/errors.js";
import * as g from "../../given.js";

const destination = { volume: { claimName: "v", path: "" } };
const keyAt = (day: number, namespace = "ns") => `${namespace}/demo/c1/2029120${day}T000000Z.db`;
const backup = (name: string, more = {}) => ({
  ...{ namespace: "ns", name, uid: name, createdAt: g.NOW, isKept: true, hasFinalizer: false, isDeleting: false },
  spec: { clusterName: "demo", deletionPolicy: "Retain" },
  ...more,
});
const running = (ago = 0, more = {}) => ({
  ...{ phase: "Running", step: "Saving", member: "demo-0", destination, key: keyAt(9), message: "" },
  ...{ startTime: formatTime(g.NOW - ago), ...more },
});
const succeeded = (day: number, namespace?: string) => ({
  phase: "Succeeded",
  destination,
  key: keyAt(day, namespace),
});

/** The steps that the last of some passes has carried out. `refuse` gives the error for a step. */
async function taken(
  backups: object[],
  { policy = {}, refuse = (() => undefined) as (step: any) => any, passes = 1, more = {} } = {},
) {
  const spec = g.spec({ backup: { destination, ...policy } });
  const cluster = { ...g.given(spec).cluster, lastStatus: g.statusGiven(g.voters(3), spec) };
  const loop = new BackupLoop();
  let steps: any[] = [];
  for (let n = 0; n < passes; n++) {
    steps = [];
    await loop.reconcile({ now: g.NOW, cluster, backups, ...more } as any, async (step) => {
      if (refuse(step)) throw refuse(step);
      steps.push(step);
    });
  }
  return steps;
}
const down = new KubeError(500, "InternalError", "a webhook is down");

test("a step that fails keeps no other backup from its steps", async () => {
  const stuck = backup("stuck", { status: succeeded(1), hasFinalizer: true });
  const steps = await taken([stuck, backup("new")], { refuse: (step) => step.backup === stuck && down });
  expect(steps).toMatchObject([{ kind: "WriteStatus", backup: { name: "new" }, status: { phase: "Running" } }]);
});

test.each([
  [1000, []],
  [
    61_000,
    [{ status: { phase: "Pending", message: expect.stringContaining("cannot be created: a webhook is down") } }],
  ],
])("a Job that could not be created for %d ms", async (ago, steps) => {
  const refuse = ({ kind }) => kind === "StartJob" && down;
  expect(await taken([backup("a", { status: running(ago) })], { refuse, passes: 2 })).toMatchObject(steps);
});

test.each([{ identitySecretName: "age" }, { recipients: [] }, {}])(
  "under the encryption %j no backup begins, and none that has begun gets a Job",
  async (encryption) => {
    const policy = { encryption };
    expect(await taken([backup("a")], { policy })).toMatchObject([
      { status: { phase: "Failed", message: expect.stringContaining("has no recipients") } },
    ]);
    expect(await taken([backup("a", { status: running() })], { policy })).toMatchObject([
      { kind: "WriteStatus", status: { phase: "Pending" } },
    ]);
  },
);

test("the result of a Job from before an upgrade deletes the objects of the files that it pruned", async () => {
  const result = {
    revision: 1,
    sizeBytes: 1,
    sha256: "",
    version: "",
    verified: "Checksum",
    pruned: [keyAt(1), keyAt(2)],
  };
  const old = [1, 2, 3].map((day) => backup(`day-${day}`, { status: succeeded(day), madeFor: "changes" }));
  const job = { state: "Succeeded", inputs: "", message: JSON.stringify(result) };
  const steps = await taken([...old, backup("a", { status: running(0, { step: undefined }), job })]);
  expect(steps.map(({ kind, backup: { name } }) => `${kind} ${name}`)).toEqual([
    "DeleteBackup day-1",
    "DeleteBackup day-2",
    "WriteStatus a",
  ]);
});

test.each([
  ["its own file", succeeded(1), {}, "StartJob"],
  ["no file of another namespace", succeeded(1, "original"), {}, "SetFinalizer"],
  ["its own file after a move", { ...succeeded(1, "first"), namespace: "ns" }, { cluster: undefined }, "StartJob"],
  ["no file of its original after a move", { ...succeeded(1), namespace: "moved" }, {}, "SetFinalizer"],
  ["no file when its CRD is deleted", succeeded(1), { isUninstalling: true }, "SetFinalizer"],
])("a backup that is deleted takes %s with it", async (_, status, more, kind) => {
  const marks = { spec: { deletionPolicy: "Delete" }, isDeleting: true, hasFinalizer: true };
  expect(await taken([backup("a", { ...marks, status })], { more })).toMatchObject([{ kind }]);
});

test.each([
  ["that has succeeded", succeeded(1)],
  ["that still runs", running()],
])("an orphaned backup %s loses its finalizer, and keeps its file", async (_, status) => {
  const marks = { spec: { deletionPolicy: "Delete" }, isDeleting: true, hasFinalizer: true, isOrphaned: true };
  const steps = await taken([backup("a", { ...marks, status })]);
  expect(steps[0]).toMatchObject({ kind: "SetFinalizer", isPresent: false });
  expect(steps.filter(({ task }) => task?.kind === "Delete")).toEqual([]);
});
