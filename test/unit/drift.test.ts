import { expect, test } from "@jest/globals";
import { ANNOTATIONS } from "../../src/api/names.js";
import { KubeObject } from "../../src/kube/kinds.js";
import { encode } from "../../src/kube/secret.js";
import { digest } from "../../src/model/digest.js";
import { driftOf } from "../../src/observe/drift.js";
import { createAuthority, issueLeaf } from "../../src/pki/certificates.js";
import { supportOf } from "../../src/resources/support.js";
import * as g from "./given.js";

const DAY_MS = 86_400_000;
const cluster = g.given(g.voters(3));
const support = supportOf(cluster, "cluster.local");

function actionsOn(name: string, objects: object, observation = cluster) {
  const none = { Service: [], Secret: [], PodDisruptionBudget: [], ControllerRevision: [] };
  const drift = driftOf(observation, supportOf(observation, "cluster.local"), { ...none, ...objects } as any);
  return drift
    .filter((each) => each.name === name && each.kind in objects)
    .map(({ action, kind }) => `${action} ${kind}`);
}

const stored = (manifest, source = manifest) =>
  KubeObject.parse({
    ...manifest,
    metadata: { ...manifest.metadata, annotations: { [ANNOTATIONS.source]: digest(source) } },
  });

test("a Service drifts when what we set is changed, and not when something is added", () => {
  const [wanted] = support.services;
  const having = (spec: object) => ({ Service: [stored({ ...wanted, spec: { ...wanted?.spec, ...spec } }, wanted)] });
  expect(actionsOn("demo-client", having({ clusterIP: "10.0.0.1", sessionAffinity: "None" }))).toEqual([]);
  expect(actionsOn("demo-client", having({ selector: { app: "other" } }))).toEqual(["Apply Service"]);
});

test("without quorum no supporting object is deleted", () => {
  const objects = { Service: [stored({ metadata: { name: "demo-9" } })] };
  expect(actionsOn("demo-9", objects)).toEqual(["Delete Service"]);
  expect(actionsOn("demo-9", objects, g.given(g.voters(3), g.noQuorum))).toEqual([]);
});

test("a cluster that is down to two voters for a repair keeps its budget", () => {
  const minimum = (...changes: g.Change[]) =>
    supportOf(g.given(...changes), "").budgets.map(({ spec }) => spec?.minAvailable);
  expect([minimum(g.voters(2), g.wants(3)), minimum(g.voters(2)), minimum(g.voters(4), g.learner("demo-4"))]).toEqual([
    [2],
    [],
    [3],
  ]);
});

test("a certificate is issued again after two thirds of its year", async () => {
  const order = support.secrets.find(({ name }) => name === "demo-client");
  const ca = await createAuthority("test");
  const { certificate, key } = await issueLeaf(ca, "root", []);
  const data = encode({ ...order?.texts, "ca.crt": ca.certificate, "tls.crt": certificate, "tls.key": key });
  const objects = { Secret: [stored({ metadata: { name: "demo-client" }, data }, order)] };
  const after = (days: number) => actionsOn("demo-client", objects, { ...cluster, now: Date.now() + days * DAY_MS });
  expect([after(240), after(245)]).toEqual([[], ["Apply Secret"]]);
});
