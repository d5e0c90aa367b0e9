import { expect, test } from "@jest/globals";
import { readStoredState } from "../../src/cluster/observe/cluster.js";
import { KubeObject } from "../../src/kube/kinds.js";
import * as g from "../given.js";

test("a stored state of format 1 opens, and one of a later format is never acted on", () => {
  const stored = {
    ...{
      format: 1,
      namespace: "ns",
      tls: true,
      clusterID: "c1",
      next: 5,
      good: "demo-1",
      downgrade: 5,
      replacing: "demo-2",
      acted: { retry: "1" },
    },
    failedJoin: {
      member: "demo-4",
      revision: "demo-2",
      attempts: 2,
      reason: "PeerUnreachable",
      words: "w",
      at: 1,
      inputs: "i",
    },
    rollout: {
      state: "Error",
      revision: "demo-2",
      from: "3.5.6",
      to: "3.5.7",
      failure: "f",
      approved: { member: "demo-3", at: 2 },
      canary: { member: "demo-3", podUID: "u", restarts: 0, since: 1, passedAt: 2 },
    },
  };
  const open = (storedState: object) =>
    readStoredState(
      KubeObject.parse({ metadata: { name: "demo-state" }, data: { "ledger.json": JSON.stringify(storedState) } }),
    );
  expect(open(stored)).toEqual({ storedState: stored });
  expect(open({ ...stored, format: 2 })).toEqual({
    storedStateProblem: expect.stringContaining("holds no stored state of format 1"),
  });
});

test("a lost stored state is rebuilt with the current revision, and not with the one on trial", () => {
  const cluster = g.given(
    g.voters(1),
    g.rolling({ options: { bad: 1 } }),
    g.updated("demo-0"),
    (world) => (world.storedState = undefined),
  );
  expect(cluster.current?.template.options).toEqual({});
});

test("a stored state that names a template revision that is gone takes the members', and not the spec's untried one", () => {
  const untried = g.all(g.spec({ version: "3.6.99" }), (world) => world.store(), g.storedState({ good: "demo-gone" }));
  const { storedState } = g.firstStep(g.given(g.voters(3), untried));
  expect(storedState.good).toBe(g.given(g.voters(3)).current?.name);
});
