import { expect, test } from "@jest/globals";
import { ANNOTATIONS } from "../../../src/api/names.js";
import { siteCopy } from "../../../src/cluster/stored-site.js";
import { supersede } from "../../../src/features/restore/other-site.js";
import { ownHistory } from "../../../src/features/sites/move/history.js";
import { wantedRecord } from "../../../src/features/sites/record.js";
import * as g from "../../given.js";
import { east, EAST, recorded, remote, storedSite, WEST } from "./given.js";

test("the old manifest's role is still ignored after a failover once the stored state is rebuilt from the PVCs", () => {
  const rebuilt = storedSite(JSON.parse(siteCopy({ name: "east", id: "u", hasStaleRole: true })));
  const observed = g.given(g.voters(3), remote(0), east({ role: "Standby" }), recorded("east", [EAST, WEST]), rebuilt);
  expect(wantedRecord(observed, observed.storedState.site).role).toBe("Voter");
});

test("the clusters that this one superseded are rebuilt from the PVCs", () => {
  const supersedes = [{ clusterID: "c0", site: "west", time: "2030-01-01T00:00:00Z", services: ["demo-9"], hosts: [] }];
  const alone = g.all(g.voters(3), recorded("east", [EAST]));
  const rebuild = (...changes: g.Change[]) => {
    const site = g.given(alone, ...changes).constraints.pvcAnnotations[ANNOTATIONS.site];
    return g.given(alone, g.pvc("demo-2", { site }), (world) => (world.storedState = undefined)).storedState;
  };
  expect(rebuild(g.storedState({ supersedes })).supersedes).toEqual(supersedes);
  expect(rebuild().supersedes).toBeUndefined();
});

test("the backup folder of a cluster that has moved is rebuilt from the PVCs, and no recovered copy inherits it", () => {
  const rebuilt = storedSite(JSON.parse(siteCopy({ name: "east", id: "u", backupNamespace: "first" })));
  const observed = g.given(g.voters(3), east(), rebuilt);
  const folderAfterRecovery = (conflict?: any) => {
    const storedState = { ...observed.storedState, ...supersede({ ...observed, conflict }) };
    return ownHistory({ ...observed, storedState }).backupNamespace;
  };
  expect([folderAfterRecovery(), folderAfterRecovery({ kind: "Copy" })]).toEqual(["first", "ns"]);
});
