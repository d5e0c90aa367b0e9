import { expect, test } from "@jest/globals";
import { ANNOTATIONS } from "../../../src/api/names.js";
import { readPVC } from "../../../src/cluster/observe/pvc.js";
import { KubeObject } from "../../../src/kube/kinds.js";
import * as g from "../../given.js";
import { rows } from "../../rows.js";

const three = g.voters(3);

/** A PVC that asks for 8Gi and has 4Gi, as quorate reads it. */
function pvcStatus(name: string, status: object, spec = {}): g.Change {
  const { capacity, capacityOnceMounted, expansion, modification, attributesClass } = readPVC(
    KubeObject.parse({
      metadata: { name },
      spec: { resources: { requests: { storage: "8Gi" } }, ...spec },
      status: { phase: "Bound", capacity: { storage: "4Gi" }, ...status },
    }),
  );
  return g.pvc(name, { capacity, capacityOnceMounted, expansion, modification, attributesClass, isSizeRecorded: true });
}

const condition = (type: string, secondsAgo = 600, message?: string) => ({
  type,
  status: "True",
  message,
  lastTransitionTime: new Date(g.NOW - secondsAgo * 1000).toISOString(),
});
const pending = (name: string, secondsAgo?: number) =>
  pvcStatus(name, { conditions: [condition("FileSystemResizePending", secondsAgo)] });
const resizing = pvcStatus("demo-1", { conditions: [condition("Resizing")] });
const failing = pvcStatus("demo-1", {
  conditions: [condition("FileSystemResizePending"), condition("NodeResizeError", 5, "resize2fs failed")],
});
const restarted = (world) => (world.pod("demo-1").annotations[ANNOTATIONS.capacity] = String(8 * 2 ** 30));

rows([
  ["the kubelet gets time to grow a file system", [three, pending("demo-1", 30)], "wait: nothing"],
  ["then one member restarts", [three, pending("demo-1"), pending("demo-2")], ["LabelPod demo-2 {serving:null}"]],
  [
    "unless an earlier release began the expansion",
    [three, pending("demo-1"), g.pvc("demo-1", { isSizeRecorded: false })],
    "wait: nothing",
  ],
  ["but only once", [three, pending("demo-1"), restarted], "wait: nothing"],
  ["and not while another is down", [three, pending("demo-1"), g.down("demo-2")], "wait: VolumeExpansion"],
  ["a restart cannot help a volume that is still resizing", [three, resizing], "wait: nothing"],
  ["nor a file system that fails to grow", [three, failing], "wait: nothing"],
  ["a stuck expansion blocks no join", [three, resizing, g.wants(4)], "CreatePVC demo-3"],
]);

test("a file system that fails to grow does not count as grown", () => {
  const sizes = [pending("demo-1"), failing].map((change) => g.given(three, change).members[1]?.pvc);
  expect(sizes.map((pvc) => [pvc?.capacity, pvc?.capacityOnceMounted])).toEqual([
    [4 * 2 ** 30, 8 * 2 ** 30],
    [4 * 2 ** 30, undefined],
  ]);
});

const changingClass = (status: string) =>
  pvcStatus(
    "demo-1",
    { capacity: { storage: "8Gi" }, modifyVolumeStatus: { status } },
    { volumeAttributesClassName: "gold" },
  );

test.each([
  ["True", /PVC demo-1 has 4096 MiB of the requested 8192 MiB: it is Resizing/, resizing],
  ["True", /no resizer .*says: no plugin/, g.all(pvcStatus("demo-1", {}), g.pvc("demo-1", { warning: "no plugin" }))],
  ["False", /says: resize2fs failed/, failing],
  [
    "False",
    /infeasible/,
    pvcStatus("demo-1", { allocatedResourceStatuses: { storage: "ControllerResizeInfeasible" } }),
  ],
  ["True", /VolumeAttributesClass gold yet: the change is pending/, changingClass("Pending")],
  ["False", /VolumeAttributesClass gold yet: .*infeasible/, changingClass("Infeasible")],
])("Progressing is %s and says %s, and the cluster stays ready", (status, message, change) => {
  const { reason, conditions } = g.statusGiven(three, change);
  expect([reason, conditions.find(({ type }) => type === "Progressing")]).toMatchObject([
    "ClusterReady",
    { status, reason: "VolumeExpansion", message: expect.stringMatching(message) },
  ]);
});
