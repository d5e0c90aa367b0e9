import { expect, test } from "@jest/globals";
import { explainUndone, explainUnknownField, findDifferences } from "../../src/plan/differences.js";

const applying = (actual: object, wanted: object): any => ({
  kind: "ApplyChange",
  change: { differences: findDifferences(actual, wanted) },
});

test("what others have added, an empty list and a removed key are no differences", () => {
  expect(findDifferences({ a: 1, added: 2 }, { a: 1, list: [], gone: null, unset: undefined })).toEqual([]);
});

test.each([
  [applying({ spec: {} }, { spec: { trafficDistribution: "PreferClose" } }), /drops spec\.trafficDistribution,/],
  [
    applying({ spec: { ports: [{ port: 1 }] } }, { spec: { ports: [{ port: 2 }] } }),
    /^Look .* spec\.ports\[0\]\.port\./,
  ],
  [applying({ metadata: {} }, { metadata: { labels: { "a.b/c": "d" } } }), /^Look .* metadata\.labels\[a\.b\/c\]\./],
  [{ kind: "SetAttributesClass", member: { pvc: {} }, className: "gold" }, /drops spec\.volumeAttributesClassName,/],
  [
    { kind: "LabelPod", member: { pod: { labels: { team: "b" } } }, metadata: { labels: { team: "a" } } },
    /^Look .* metadata\.labels\.team\./,
  ],
  [{ kind: "WriteSecret" }, /changes this object/],
])("a write that does not last names its fields: %#", (step, words) => expect(explainUndone(step)).toMatch(words));

test.each([
  "failed to create typed patch object (ns/demo-near; /v1, Kind=Service): .spec.trafficDistribution: field not declared in schema",
  'strict decoding error: unknown field "spec.trafficDistribution"',
])("a field that the API server refuses as unknown is named: %s", (message) =>
  expect(explainUnknownField(message)).toContain("has no field spec.trafficDistribution."),
);
