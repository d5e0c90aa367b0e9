import { expect, test, describe } from "@jest/globals";
import { NO_PEER_ANSWERED } from "../../src/etcd/log.js";
import * as g from "../given.js";
import { rows } from "../rows.js";

test("without quorum, a member whose volume fits no other revision gets the current program, and never an unproven one", () => {
  const versionGiven = (...changes: g.Change[]) => {
    const onFast = g.all(g.rolling({ version: "3.6.99", storage: { storageClassName: "fast" } }), g.updated("demo-0"));
    const step = g.firstStep(g.given(g.voters(1), onFast, g.withoutPod("demo-0"), g.noQuorum, ...changes));
    return (step as any).order.template.version;
  };
  const rolledBack = (world) => (world.storedState.rollout.state = "Error");
  expect([versionGiven(rolledBack), versionGiven(g.rolling({ version: "3.6.98", storage: {} }))]).toEqual([
    "3.6.17",
    "3.6.99",
  ]);
});

const three = g.voters(3);
const timeout = g.spec({ repair: { unhealthyTimeoutSeconds: 10, joinTimeoutSeconds: 10 } });

describe("without quorum", () => {
  const lost = g.all(three, timeout, g.lasting(60), g.noQuorum);
  rows([
    [
      "nothing is removed or deleted",
      [lost, g.crashed("demo-1", NO_PEER_ANSWERED), g.down("demo-2"), g.wants(1)],
      "wait: nothing",
    ],
    ["a member missing from a local list is not cleaned up", [lost, g.removed("demo-1")], "wait: nothing"],
    ["Pods are still remade", [lost, g.withoutPod("demo-1")], "StartPod demo-1 Locked"],
    [
      "on a revision that is recorded first",
      [lost, g.withoutPod("demo-1"), g.claim("demo-1", { revision: undefined })],
      "RecordMember demo-1",
    ],
    [
      "a crashing Pod gets the newest template",
      [lost, g.crashed("demo-1", "", { reason: "OOMKilled" }), g.rolling({ resources: {} })],
      "DeletePod demo-1",
    ],
  ]);

  test("but keeps its recorded version", () => {
    const step = g.firstStep(
      g.given(lost, g.withoutPod("demo-1"), g.rolling({ version: "3.7.5", resources: { limits: { memory: "2Gi" } } })),
    );
    expect(step).toMatchObject({
      order: { template: { version: "3.6.17", resources: { limits: { memory: "2Gi" } } } },
    });
  });
});

describe("a Pod that Kubernetes refuses", () => {
  const refused = g.all(three, g.withoutPod("demo-1"), g.refusing("StartPod demo-1"));
  rows([
    ["does not cost its member's data", [refused, g.lasting(400)], "wait: nothing"],
    [
      "ends a rollout",
      [
        three,
        g.rolling({ options: { a: 1 } }),
        g.updated("demo-1"),
        g.withoutPod("demo-1"),
        g.refusing("StartPod demo-1"),
      ],
      /Rolling back.*exceeded quota/,
    ],
  ]);
});
