import { expect, test } from "@jest/globals";
import { digest } from "../../src/api/digest.js";
import { ANNOTATIONS } from "../../src/api/names.js";
import { findObjectChanges } from "../../src/cluster/objects/out-of-date.js";
import { wantedObjects } from "../../src/cluster/objects/owned.js";
import { KubeObject } from "../../src/kube/kinds.js";
import * as g from "../given.js";

const cluster = g.given(g.voters(3));
const owned = wantedObjects(cluster, g.SETTINGS);

function actionsOn(name: string, objects: object, observed = cluster) {
  const none = {
    Service: [],
    Secret: [],
    PodDisruptionBudget: [],
    ControllerRevision: [],
    PersistentVolumeClaim: [],
    Pod: [],
    ConfigMap: [],
  };
  const outOfDate = findObjectChanges(observed, wantedObjects(observed, g.SETTINGS), { ...none, ...objects } as any);
  return outOfDate
    .filter((each) => each.name === name && each.kind in objects)
    .map(({ action, kind }) => `${action} ${kind}`);
}

const stored = (manifest, source = manifest) =>
  KubeObject.parse({
    ...manifest,
    metadata: { ...manifest.metadata, annotations: { [ANNOTATIONS.source]: digest(source) } },
  });

test("a Service is out of date when what we set is changed, and not when something is added", () => {
  const [wanted] = owned.services;
  const having = (spec: object) => ({ Service: [stored({ ...wanted, spec: { ...wanted?.spec, ...spec } }, wanted)] });
  expect(actionsOn("demo-client", having({ clusterIP: "10.0.0.1", sessionAffinity: "None" }))).toEqual([]);
  expect(actionsOn("demo-client", having({ selector: { app: "other" } }))).toEqual(["Apply Service"]);
});

test("without quorum no owned object is deleted", () => {
  const objects = { Service: [stored({ metadata: { name: "demo-9" } })] };
  expect(actionsOn("demo-9", objects)).toEqual(["Delete Service"]);
  expect(actionsOn("demo-9", objects, g.given(g.voters(3), g.noQuorum))).toEqual([]);
});

test("a cluster that is down to two voters for a repair keeps its budget", () => {
  const minimum = (...changes: g.Change[]) =>
    wantedObjects(g.given(...changes), g.SETTINGS).budgets.map(({ spec }) => spec?.minAvailable);
  expect([minimum(g.voters(2), g.wants(3)), minimum(g.voters(2)), minimum(g.voters(4), g.learner("demo-4"))]).toEqual([
    [2],
    [],
    [3],
  ]);
});
