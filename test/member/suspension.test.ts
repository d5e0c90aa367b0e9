import { describe } from "@jest/globals";
import * as g from "../given.js";
import { rows } from "../rows.js";

const three = g.voters(3);

describe("holds", () => {
  const deleting =
    (terminationPolicy: string): g.Change =>
    (w) =>
      g.spec({ terminationPolicy })(w) && Object.assign(w.cluster, { deleting: true, hasFinalizer: true });
  rows([
    ["paused changes nothing", [three, g.withoutPod("demo-1"), g.spec({ paused: true })], "wait: Paused"],
    ["stopping takes Pods and no member", [three, g.wants(0)], "DeletePod demo-1"],
    ["Delete adds a finalizer", [three, g.spec({ terminationPolicy: "Delete" })], "SetFinalizer"],
    ["which deletes the claims", [three, deleting("Delete")], "DeletePVC demo-0"],
    ["unless the policy has changed", [three, deleting("Retain")], "SetFinalizer"],
    [
      "volumes of another namespace are not started",
      [g.voters(1), g.withoutPod("demo-0"), g.storedState({ namespace: "other" })],
      "wait: PreCheckFailed",
    ],
    [
      "and Pods that were copied with them are stopped",
      [
        three,
        g.pvc("demo-0", { namespace: "other" }),
        (world) =>
          world.etcdMembers.forEach(
            (etcdMember) => (etcdMember.peerURLs = [`https://${etcdMember.name}.other.svc:2380`]),
          ),
      ],
      "DeletePod demo-1",
    ],
  ]);
});

const cluster =
  (values: object): g.Change =>
  (world) =>
    Object.assign(world.cluster, values);

describe("deleting the data", () => {
  const deleted = g.all(
    three,
    g.spec({ terminationPolicy: "Delete" }),
    cluster({ deleting: true, hasFinalizer: true }),
  );
  const refused = g.all(three, g.spec({ version: "3.6", replicas: 1 }), g.storedState({ replicas: 3 }));
  rows([
    ["goes ahead for the object that ran it", [deleted], "DeletePVC demo-0"],
    ["is not for another object", [deleted, g.storedState({ owner: "earlier" })], "SetFinalizer"],
    [
      "nor for one that does not fit the volumes",
      [deleted, g.spec({ tls: { mode: "Disabled" } }), g.storedState({ owner: undefined })],
      "SetFinalizer",
    ],
    ["nor when the deletion orphans", [deleted, cluster({ isOrphaning: true })], "SetFinalizer"],
    ["nor when the CRD is being deleted", [deleted, g.seeing({ isUninstalling: true })], "SetFinalizer"],
    ["is not armed by a refused spec", [refused, g.spec({ terminationPolicy: "Delete" })], "wait: nothing"],
    ["and a refused spec stops no Pod", [refused, g.wants(0)], "wait: nothing"],
  ]);
});
