import { describe, expect, test } from "@jest/globals";
import { LOCK_KEY, PRIMARY_KEY, siteKey } from "../../../src/api/site-keys.js";
import { disruptionBudgetManifest } from "../../../src/cluster/objects/disruption-budget.js";
import { quorumSize } from "../../../src/cluster/quorum.js";
import { plan } from "../../../src/controller/plan.js";
import { pendingChanges } from "../../../src/features/auth/granted/plan.js";
import { userSteps } from "../../../src/features/auth/plan.js";
import { choose } from "../../../src/features/backup/choice.js";
import { isShipped } from "../../../src/features/backup/shipper/plan.js";
import { planCorruption } from "../../../src/features/maintenance/corruption.js";
import { siteFinalizerSteps } from "../../../src/features/sites/move/deletion.js";
import { answerForgetRequest, endForgetting, forgetKeysStep } from "../../../src/features/sites/move/forget.js";
import { handoverStep, whyHandoverWaits } from "../../../src/features/sites/move/handover.js";
import { inheritHistory } from "../../../src/features/sites/move/history.js";
import { restorePrimaryStep } from "../../../src/features/sites/move/primary.js";
import { findHandoverObstacle } from "../../../src/features/sites/move/users.js";
import { guard } from "../../../src/member/guard.js";
import { stepKey } from "../../../src/plan/step.js";
import * as g from "../../given.js";
import { conditionGiven, east, EAST, recorded, remote, storedSite, WEST } from "./given.js";

const remotes = (count: number, options = {}) => g.all(...Array.from({ length: count }, (_, n) => remote(n, options)));
const gone = (count: number) =>
  g.all(remotes(count, { responds: false }), (world) => world.cutOff.push("b0", "b1", "b2"));
const inPrimary = (own = {}, other = {}, more = {}) =>
  recorded(
    "east",
    [
      { ...EAST, ...own },
      { ...WEST, ...other },
    ],
    more,
  );
const inSecondary = (own = {}, other = {}, more = {}) =>
  recorded(
    "west",
    [
      { ...EAST, ...own },
      { ...WEST, ...other },
    ],
    more,
  );
const LEAVING = { role: "Leaving" };
const deleted: g.Change = ({ cluster }) => Object.assign(cluster, { awaitsWithdrawal: true, hasSiteFinalizer: true });
const keysOf = (step: any) =>
  Object.entries<any>(step.change.values).map(([key, text]) => [key, JSON.parse(text)?.site]);

test.each<[string, g.Change[], number]>([
  ["one fewer than the primary", [g.voters(3), remotes(3), inSecondary()], 2],
  ["no more for the primary's surge", [g.voters(3), remotes(4), inSecondary()], 2],
  ["fewer before the primary scales in", [g.voters(3), remotes(3), inSecondary({}, { replicas: 2 })], 1],
  ["as many beside a primary at replicas: 0", [g.voters(3), remotes(3), inSecondary({}, { replicas: 0 })], 2],
  ["a learner beside one voter", [g.wants(3), remotes(1), inSecondary({}, { replicas: 1 })], 1],
  ["no learner while that primary grows", [g.wants(3), remotes(1), inSecondary()], 0],
  ["all once the primary is leaving", [g.voters(3), remotes(3), inSecondary({}, LEAVING)], 3],
  ["unless it is held", [g.voters(3), remotes(3), inSecondary({}, { ...LEAVING, handoverObstacle: "No" })], 2],
  ["none when both leave", [g.voters(3), remotes(3), inSecondary(LEAVING, LEAVING)], 0],
  ["all in a primary that cannot stop", [g.voters(3), remotes(2), g.wants(0), inPrimary()], 3],
  ["none in a primary beside a learner", [g.voters(3), remotes(1, { isLearner: true }), g.wants(0), inPrimary()], 0],
])("a site aims at %s", (_, changes, replicas) => expect(g.given(...changes).replicas).toBe(replicas));

test.each<[string, string, string, g.Change[], boolean]>([
  ["the other site's voter", "RemoveMember", "demo-west-0", [g.voters(3), remotes(2), inPrimary()], false],
  ["its dead voter", "RemoveMember", "demo-west-0", [g.voters(3), gone(1), inPrimary()], false],
  [
    "a forgotten one",
    "RemoveMember",
    "demo-west-0",
    [g.voters(3), gone(1), inPrimary(), storedSite({ forgetting: "west" })],
    true,
  ],
  ["its learner", "RemoveMember", "demo-west-0", [g.voters(3), remotes(1, { isLearner: true }), inPrimary()], true],
  [
    "the primary's learner",
    "RemoveMember",
    "demo-west-3",
    [g.voters(2), remotes(3), remote(3, { isLearner: true }), inSecondary()],
    false,
  ],
  ["the other site's voter", "Defragment", "demo-west-0", [g.voters(3), remotes(2), inPrimary()], false],
  ["a leaving voter", "RemoveMember", "demo-2", [g.voters(3), remotes(1), inSecondary(LEAVING)], true],
  ["one beside a dead primary", "RemoveMember", "demo-2", [g.voters(3), gone(1), inSecondary(LEAVING)], false],
  ["a third beside three", "Promote", "demo-2", [g.voters(2), g.learner("demo-2"), remotes(3), inSecondary()], false],
  [
    "the primary's third beside two",
    "RemoveMember",
    "demo-2",
    [g.voters(3), g.wants(1), remotes(2), inPrimary()],
    false,
  ],
  [
    "the primary's third beside one",
    "RemoveMember",
    "demo-2",
    [g.voters(3), g.wants(1), remotes(1), inPrimary()],
    true,
  ],
])("the guard's verdict on %s, for %s", (_, kind, name, changes, isAllowed) => {
  const observed = g.given(...changes);
  const member = observed.members.find((each) => each.name === name);
  expect(guard(observed, { kind, member } as any).step !== undefined).toBe(isAllowed);
});

test("a site that is not the primary gives the leadership back, and leaves without it", () => {
  const steps = (...changes: g.Change[]) => plan(g.given(...changes)).due.filter(({ kind }) => kind === "MoveLeader");
  expect(steps(g.voters(2), remotes(3), inSecondary())).toMatchObject([{ to: { name: "demo-west-0" } }]);
  expect(steps(g.voters(3), remotes(3), inSecondary({}, LEAVING))).toEqual([]);
  expect(steps(g.voters(1), remotes(3), east(LEAVING), inSecondary(LEAVING))[0]).toMatchObject({
    to: { name: "demo-west-0" },
  });
});

test("drains in both sites at once keep the quorum, and use every voter that it can spare", () => {
  const evictable = (own: number, others: g.Change, site: g.Change) =>
    own - Number(disruptionBudgetManifest(g.given(g.voters(own), others, site))?.spec?.minAvailable);
  for (const [first, second] of [
    [2, 1],
    [3, 1],
    [3, 2],
    [3, 3],
    [2, 3],
    [1, 3],
    [5, 1],
    [5, 4],
  ] as const) {
    const both = evictable(first, remotes(second), inPrimary()) + evictable(second, remotes(first), inSecondary());
    expect([first, second, first + second - both]).toEqual([first, second, quorumSize(first + second)]);
  }
  expect([evictable(3, g.all(gone(1), remote(1)), inPrimary()), evictable(3, gone(2), inPrimary())]).toEqual([1, 0]);
});

describe("the handover", () => {
  const ready = { isReady: true };
  const running = [{ name: "nightly", status: { phase: "Running" } }];

  test.each<[g.Change[], RegExp]>([
    [[recorded("east", [{ ...EAST, ...LEAVING }])], /last site/],
    [[remotes(2), inPrimary(LEAVING, LEAVING)], /has the role Leaving/],
    [[inPrimary(LEAVING, { replicas: 0 })], /replicas: 0/],
    [[remotes(2), inPrimary(LEAVING, ready)], /has 2 of its 3 voters/],
    [[remotes(3), inPrimary(LEAVING)], /has not reported/],
    [[remotes(3), inPrimary({ ...LEAVING, handoverObstacle: "It drops a user" }, ready)], /drops a user/],
    [[remotes(3), inPrimary(LEAVING, ready), g.seeing({ backups: running })], /nightly is running/],
  ])("waits, and says why: %#", (changes, words) => {
    const observed = g.given(g.voters(3), east(LEAVING), ...changes);
    expect([handoverStep(observed), whyHandoverWaits(observed)]).toEqual([undefined, expect.stringMatching(words)]);
  });

  test("fails if either site has changed its record meanwhile", () => {
    const step: any = handoverStep(g.given(g.voters(3), remotes(3), east(LEAVING), inPrimary(LEAVING, ready)));
    expect(keysOf(step)).toEqual([[PRIMARY_KEY, "west"]]);
    expect(Object.keys(step.change.expect)).toEqual([PRIMARY_KEY, siteKey("east"), siteKey("west")]);
  });

  const [root, app] = ["root", "app"].map((name) => ({ name, digest: "d" }));
  const grants = [{ namespaces: ["team"], prefix: "/team/" }];
  const wanted = new Map([["1", { namespace: "team", name: "a", permissions: [{ prefix: "/team/" }] }]]);

  test.each<[object | undefined, RegExp]>([
    [{ users: [app, root, { name: "more" }], grants }, /^none$/],
    [undefined, /turn authentication off/],
    [{ users: [root], grants }, /delete the users app/],
    [{ users: [root, { ...app, digest: "other" }], grants }, /password of app/],
    [{ users: [root, app] }, /revoke the EtcdUsers team\/a/],
  ])("is held by a spec that would cut a client off: %#", (auth, words) => {
    const observed = g.given(
      g.spec({ auth: { enabled: true } }),
      g.storedState({ users: { taken: [], digests: [root, app] } }),
      g.seeing({ grantedUsers: { wanted } }),
    );
    expect(findHandoverObstacle(observed, { ...WEST, auth } as any) ?? "none").toMatch(words);
  });
});

test.each<[string, number, number, string | undefined, string | undefined]>([
  ["the site that was the primary", 3, 3, "west", "west"],
  ["the only site with voters", 1, 0, "west", "east"],
  ["the larger site, if nothing is remembered", 3, 2, undefined, "east"],
  ["nobody, in the smaller site", 2, 3, undefined, undefined],
])("a deleted primary key is restored to %s, and no vote changes meanwhile", (_, own, others, primary, wanted) => {
  const known = { clusterID: "c1", primary, records: [] };
  const withoutKey = inPrimary(LEAVING, {}, { [PRIMARY_KEY]: { site: undefined } });
  const observed = g.given(g.voters(own), remotes(others), withoutKey, storedSite({ known }));
  const step = restorePrimaryStep(observed);
  expect([step && keysOf(step)[0]![1], observed.replicas]).toEqual([wanted, own]);
});

describe("forget-site", () => {
  test("without a quorum, a minority is told to fail over, since it may not recover", () => {
    const observed = g.given(g.voters(2), inSecondary(), g.noQuorum, gone(3));
    expect(answerForgetRequest(observed, "west")).toEqual({ ignored: expect.stringMatching(/quorate failover/) });
  });

  test.each<[string, g.Change[], object]>([
    ["west/again", [gone(2)], { change: { site: { forgetting: "west" } } }],
    ["east", [gone(2)], { ignored: /is this site/ }],
    ["north", [gone(2)], { ignored: /The other site is west/ }],
    ["west", [remotes(2)], { ignored: /is alive/ }],
    ["west", [remotes(2, { responds: false })], { ignored: /is alive/ }],
    ["west", [g.noQuorum, gone(3)], { ignored: /kubectl quorate recover/ }],
    ["west", [gone(3), g.noQuorum, deleted], { effect: /deletion no longer waits/ }],
  ])("answers %s (%#)", (value, changes, reply) => {
    const matchers = Object.entries(reply).map(([key, is]) => [
      key,
      is instanceof RegExp ? expect.stringMatching(is) : is,
    ]);
    expect(answerForgetRequest(g.given(g.voters(3), inPrimary(), ...changes), value)).toMatchObject(
      Object.fromEntries(matchers),
    );
  });

  test("removes the members, then the record and the lock, and takes the primary's place", () => {
    const site = g.all(
      inSecondary({}, {}, { [LOCK_KEY]: { site: "west", member: "demo-west-0" } }),
      storedSite({ forgetting: "west" }),
    );
    const before = g.given(g.voters(3), gone(2), site);
    expect([forgetKeysStep(before), plan(before).due.map(stepKey)]).toEqual([
      undefined,
      expect.arrayContaining(["RemoveMember demo-west-0"]),
    ]);
    expect(keysOf(forgetKeysStep(g.given(g.voters(3), site)))).toEqual([
      [siteKey("west"), undefined],
      [LOCK_KEY, undefined],
      [PRIMARY_KEY, "east"],
    ]);
    expect(endForgetting(g.given(g.voters(3), remotes(2), site))?.events).toMatchObject([
      { reason: "RequestCancelled" },
    ]);
  });
});

describe("the finalizer", () => {
  const kept = (values = {}, isNamespaceDeleted = false) =>
    g.seeing({
      siteDeletion: {
        kept: [{ kind: "Secret", name: "demo-client", hasFinalizer: true, ...values }],
        isNamespaceDeleted,
      },
    });
  const nothingKept = kept({ hasFinalizer: false });
  const has: g.Change = ({ cluster }) => (cluster.hasSiteFinalizer = true);
  const minority = g.all(g.voters(2), remotes(3), inSecondary());
  const left = g.all(remotes(3), recorded("west", [WEST]));

  test.each<[string, g.Change[], string[]]>([
    ["is not given to a lone site", [g.voters(3), recorded("east", [EAST]), nothingKept], []],
    ["comes with another site", [g.voters(3), inPrimary(), nothingKept], ["+etcd.quorate.dev/leave-site"]],
    ["keeps a deleted primary", [g.voters(3), inPrimary(), nothingKept, deleted], []],
    [
      "but not from being orphaned",
      [g.voters(3), inPrimary(), nothingKept, deleted, g.seeing({ isOrphaned: true })],
      ["-etcd.quorate.dev/leave-site"],
    ],
    ["keeps the other site's Secret", [minority, has, nothingKept], ["+demo-client"]],
    ["lets a person delete it", [minority, has, kept({ deletedAt: g.NOW })], ["-demo-client"]],
    ["but not the namespace", [minority, deleted, kept({ deletedAt: g.NOW - 999_000 }, true)], []],
    [
      "unless no quorum comes",
      [g.noQuorum, minority, deleted, kept({ deletedAt: g.NOW - 999_000 }, true)],
      ["-demo-client"],
    ],
    ["goes from the Secret first", [left, deleted, kept()], ["-demo-client"]],
    ["and then from the site that has left", [left, deleted, nothingKept], ["-etcd.quorate.dev/leave-site"]],
  ])("%s", (_, changes, steps) =>
    expect(
      siteFinalizerSteps(g.given(...changes)).map((step: any) => `${step.isPresent ? "+" : "-"}${step.name}`),
    ).toEqual(steps),
  );

  test("a site that has left says so, with or without a quorum", () => {
    for (const more of [[], [g.noQuorum]])
      expect(conditionGiven("Ready", ...more, left, east(LEAVING))).toMatchObject({ reason: "Left" });
  });
});

describe("what only the primary runs", () => {
  const destination = { volume: { claimName: "files", path: "p" } };
  const backup = { destination, continuous: { enabled: true } };

  test("backups, into the folder that the first site used", () => {
    const clusterIn = (...changes: g.Change[]) => ({
      ...g.given(...changes).cluster,
      lastStatus: g.statusGiven(...changes),
    });
    const choice = (cluster) => choose({ clusterName: "demo" } as any, cluster, g.NOW);
    const base = g.all(g.voters(2), remotes(3), g.spec({ backup }));
    const secondary = clusterIn(base, inSecondary());
    expect([isShipped(secondary), choice(secondary).kind]).toEqual([false, "Wait"]);

    const history = { backupNamespace: "first", lineage: { restoredFrom: "c0", ancestors: [] } };
    const { change } = inheritHistory(g.given(base, inSecondary({}, history)))!;
    expect(change.lineage).toEqual(history.lineage);
    const primary = clusterIn(base, inPrimary(), g.storedState(change));
    expect([isShipped(primary), choice(primary)]).toMatchObject([
      true,
      { status: { key: "p/first/demo/c1/20300101T000000Z.db", namespace: "ns" } },
    ]);
  });

  test("clearing CORRUPT, once the other site has replaced its voter whose hash differs", () => {
    const corrupt = (site: g.Change, ...groups: string[][]) =>
      planCorruption(
        g.given(
          g.voters(2),
          remotes(1),
          site,
          g.answers("demo-0", { alarms: [{ alarm: "CORRUPT" }] }),
          g.seeing({ hashCheck: { groups, isCurrent: true } }),
        ),
      ) as any;
    const [zero, one, far] = ["demo-0", "demo-1", "demo-west-0"];
    expect(corrupt(inPrimary(), [zero, one], [far])).toMatchObject({ kind: "Wait", step: undefined });
    expect(corrupt(inPrimary(), [zero, one, far]).step.kind).toBe("ClearAlarm");
    expect(corrupt(inSecondary(), [zero, one, far])).toBeUndefined();
    expect(corrupt(inSecondary(), [zero, far], [one])).toMatchObject({ kind: "Remove", member: { name: one } });
  });

  test("users, except that each site revokes its own EtcdUsers", () => {
    const user = (uid: string, prefix = "/team/") => ({
      namespace: "team",
      name: uid,
      uid,
      permissions: [{ prefix, access: "Read" }],
    });
    const byUID = (...users) => new Map(users.map((each) => [each.uid, { ...each, isIntact: true }]));
    const accounts = byUID(user("deleted"), user("theirs"), user("ungranted", "/old/"));
    const observe = (site: g.Change, applied?: string) =>
      g.given(
        g.bootstrappedWith({ auth: { enabled: true, grants: [{ namespaces: ["team"], prefix: "/team/" }] } }),
        g.voters(2),
        remotes(3),
        site,
        storedSite({ ownUsers: ["deleted", "new"] }),
        g.storedState({ users: { applied, taken: [], hasGranted: true } }),
        g.seeing({ users: { digest: "d" }, grantedUsers: { wanted: byUID(user("new")), unknown: [] } }),
      );
    const changes = (site: g.Change) =>
      Object.values(pendingChanges(observe(site, "d"), { accounts, nextBatchAt: 0 })).map((list) =>
        list.map(({ uid }) => uid),
      );
    expect(changes(inPrimary())).toEqual([["deleted", "ungranted"], ["new"]]);
    expect(changes(inSecondary())).toEqual([["deleted"], []]);
    expect([userSteps(observe(inPrimary())).length, userSteps(observe(inSecondary())).length]).toEqual([1, 0]);
  });
});
