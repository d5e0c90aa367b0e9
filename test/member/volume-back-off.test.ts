import { describe, expect, test } from "@jest/globals";
import { volumeBackOff } from "../../src/member/volume-back-off.js";
import * as g from "../given.js";
import { rows } from "../rows.js";

const MINUTE = 60_000;

test.each([
  ["a join", 2 * MINUTE, 4],
  ["a restore", MINUTE / 2, 5],
])("%s that fails for a day gives up few volumes", (_, base, expected) => {
  let volumes = 0;
  for (let at = base; at < 24 * 60 * MINUTE; at += volumeBackOff(base, volumes)) volumes++;
  expect(volumes).toBe(expected);
});

describe("a join that has failed before", () => {
  const growing = g.all(g.voters(3), g.wants(4), g.spec({ repair: { joinTimeoutSeconds: 10 } }), g.lasting(11));
  const noImage = g.starting("demo-3", { waiting: { reason: "ErrImagePull", message: "401" } });
  const failed =
    (values = {}): g.Change =>
    (world) => {
      const failure = { member: "demo-9", attempts: 2, reason: "ImagePullFailed", words: "401", inputs: "" };
      world.storedState.failedJoin = { ...failure, revision: world.revision.name, at: g.NOW - 20_000, ...values };
    };
  const unreachable = g.all(g.learner("demo-3"), g.cutOff("demo-3"), failed({ reason: "PeerUnreachable" }));
  const oldPod = g.pod("demo-3", { createdAt: g.NOW - 31_000 });
  const rolledBack = /demo-3 did not join/;
  rows([
    ["is rolled back a second time", [growing, noImage, failed({ attempts: 1 })], rolledBack],
    ["then keeps its volume", [growing, noImage, failed()], "wait: ImagePullFailed"],
    ["for ten times the timeout", [growing, noImage, failed({ at: g.NOW - 100_000 })], rolledBack],
    [
      "and next for a hundred",
      [growing, noImage, failed({ attempts: 3, at: g.NOW - 999_000 })],
      "wait: ImagePullFailed",
    ],
    [
      "but never for more than a week",
      [growing, noImage, failed({ attempts: 675, at: g.NOW - 7 * 1440 * MINUTE })],
      rolledBack,
    ],
    ["a new cause gets the usual deadline", [growing, noImage, failed({ reason: "VolumeUnbound" })], rolledBack],
    [
      "causes that alternate are not new",
      [growing, noImage, failed({ reason: "VolumeUnbound", causes: ["ImagePullFailed", "VolumeUnbound"] })],
      "wait: ImagePullFailed",
    ],
    [
      "a lost node is a new cause",
      [growing, noImage, failed(), g.pod("demo-3", { deleteBy: g.NOW - MINUTE })],
      rolledBack,
    ],
    ["a new revision gets the usual deadline", [growing, noImage, failed({ revision: "earlier" })], rolledBack],
    [
      "a changed template ends the attempt",
      [growing, noImage, failed(), g.rolling({ options: { a: 1 } })],
      "RemoveMember demo-3",
    ],
    ["so does a request", [growing, noImage, failed(), g.storedState({ replacing: "demo-3" })], "RemoveMember demo-3"],
    ["a running Pod is kept at first", [growing, unreachable], "wait: PeerUnreachable"],
    ["and then recreated", [growing, unreachable, oldPod], ["DeletePod demo-3"]],
    ["unless it can be promoted", [growing, g.learner("demo-3"), failed(), oldPod], ["Promote demo-3"]],
    [
      "a repair does not wait for it",
      [growing, noImage, failed(), g.down("demo-2"), g.pvc("demo-2", { phase: "Lost" })],
      "RemoveMember demo-2",
    ],
    [
      "nor does a defragmentation, even if the learner is connected",
      [
        growing,
        g.learner("demo-3"),
        g.answers("demo-3", { appliedIndex: 1 }),
        failed(),
        g.answers("demo-2", { dbSize: 2 ** 30 }),
        g.drained("demo-2"),
      ],
      "Defragment demo-2",
    ],
  ]);

  test("status says what happens next", () => {
    const { conditions } = g.statusGiven(growing, noImage, failed());
    expect(conditions.find(({ type }) => type === "MemberJoin")?.message).toMatch(
      /401\. 2 earlier attempts .* keeps its PVC .* again at 2030-01-01T00:01:20Z\. .*replace=demo-3/,
    );
  });
});

describe("members that fail soon after they were created", () => {
  const young = g.all(g.voters(3), g.down("demo-2"), g.pvc("demo-2", { createdAt: g.NOW - 15_000 }));
  const dead = g.all(young, g.spec({ repair: { unhealthyTimeoutSeconds: 10 } }), g.lasting(11));
  const lost = g.all(young, g.pvc("demo-2", { phase: "Lost" }));
  const series = (values = {}) =>
    g.storedState({ shortLived: { count: 3, next: 2, replaceAt: g.NOW - 20_000, generation: 1, ...values } });
  const counted = series({ next: 3, replaceAt: g.NOW + 1 });
  const newSpec: g.Change = (world) => world.cluster.generation++;
  rows([
    ["are counted", [dead], /"shortLived":\{"count":1,"next":3,/],
    ["once, and then removed", [lost, counted], "RemoveMember demo-2"],
    ["an old member is not", [dead, series(), g.pvc("demo-2", { createdAt: 0 })], "RemoveMember demo-2"],
    ["nor one that a user replaces", [dead, series(), g.storedState({ replacing: "demo-2" })], "RemoveMember demo-2"],
    ["the second is replaced as usual", [dead, series({ count: 1 })], /"count":2/],
    ["a later one stays, so that it can come back", [dead, series()], "wait: nothing"],
    ["until the delay has passed", [dead, series({ replaceAt: g.NOW - 100_000 })], /"count":4/],
    ["a changed spec starts a new series", [dead, series(), newSpec], /"count":1/],
    ["without its data it is removed at once", [lost, series()], new RegExp(`"replaceAt":${g.NOW + 2_980_000}`)],
    ["and its successor waits", [g.voters(2), g.wants(3), counted], "wait: MemberDataLost"],
    ["until the spec changes", [g.voters(2), g.wants(3), counted, newSpec], "CreatePVC demo-2"],
  ]);
});
