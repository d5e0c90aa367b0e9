import { expect, test } from "@jest/globals";
import { Adopt, Source } from "../../src/api/adoption.js";
import { isStopped } from "../../src/cluster/mode.js";
import * as g from "../given.js";

const adopt = Adopt.parse({ endpoints: ["https://old:2379"], peerCASecretName: "old-ca", serviceName: "old" });
const record = { owner: "u", clusterID: "c1", version: "3.5.21", quota: 4096, source: Source.parse(adopt) };
const adoption = (stage: string) =>
  g.all(g.voters(1), g.spec({ adopt }), g.storedState({ adoption: { ...record, stage } }));
const restore = g.spec({ restore: { backupName: "first" } });
const isNew = g.storedState({ clusterID: undefined });

test.each<[string, g.Change[], string, boolean]>([
  ["a new cluster", [isNew], "Running", true],
  ["a new cluster with spec.restore", [isNew, restore], "Restoring", true],
  ["a cluster that has been restored", [g.voters(1), restore], "Running", true],
  ["an adoption before the cutover", [adoption("Joining")], "Adopting", false],
  ["the same without spec.adopt", [adoption("Joining"), g.spec({ adopt: undefined })], "Withdrawing", false],
  ["a cutover without spec.adopt", [adoption("CuttingOver"), g.spec({ adopt: undefined })], "CuttingOver", false],
  ["an adopted cluster", [adoption("Adopted")], "Running", true],
])("the mode of %s, and whether replicas: 0 stops it", (_, changes, mode, stops) => {
  const observed = g.given(...changes, g.wants(0));
  expect([observed.mode, isStopped(observed)]).toEqual([mode, stops]);
});

test("the constraints end with the adoption, except for the clients' Service and the PVCs' record", () => {
  expect(g.given(adoption("CuttingOver")).constraints).toMatchObject({
    template: { version: "3.5.21" },
    minQuota: 4096,
    peerCASecretName: "old-ca",
  });
  expect(g.given(adoption("Adopted")).constraints).toEqual({
    otherOwner: "Unknown",
    minQuota: 0,
    peerAddress: "Name",
    clientServiceName: "old",
    pvcAnnotations: { "etcd.quorate.dev/adoption": JSON.stringify({ ...record, stage: "Adopted" }) },
  });
});
