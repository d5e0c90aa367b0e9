import { describe, expect, test } from "@jest/globals";
import { forgetApplied, noteAuth, userSteps } from "../../../src/features/auth/plan.js";
import { authStatus } from "../../../src/features/auth/status.js";
import * as g from "../../given.js";

const ON = { auth: { enabled: true } };
const on = g.all(g.bootstrappedWith(ON), g.voters(3));
const off = g.voters(3);
const wanted = (digest?: string, problems: string[] = []) => g.seeing({ users: { digest, problems } });
const recorded = (applied?: string, more = {}) => g.storedState({ users: { applied, taken: [], ...more } });
type Row<Expected> = [string, g.Change[], Expected];

describe("authentication", () => {
  test("is recorded once every voter has signed tokens", () =>
    expect(noteAuth(g.given(on))).toEqual({ change: { users: { taken: [] } } }));

  test.each<[string, g.Change[]]>([
    ["if the spec has it off", [off]],
    ["twice", [on, recorded()]],
    ["without a quorum", [on, g.noQuorum]],
    ["before the rollout of signed tokens", [off, g.spec(ON)]],
    ["in the middle of that rollout", [off, g.rolling(ON), g.updated("demo-1"), g.updated("demo-2")]],
  ])("is not recorded %s", (_, changes) => expect(noteAuth(g.given(...changes))).toBeUndefined());
});

describe("the digest of the applied users", () => {
  const rest = { taken: ["app"], digests: [{ name: "root", digest: "r" }] };

  test.each<[string, g.Change[]]>([
    ["the users change", [on, wanted("new")]],
    ["authentication is turned off", [off]],
  ])("is cleared when %s, and the rest of the record stays", (_, changes) =>
    expect(forgetApplied(g.given(...changes, recorded("old", rest)))).toEqual({ change: { users: rest } }),
  );

  test.each<[string, g.Change[]]>([
    ["the users are the same", [on, recorded("old"), wanted("old")]],
    ["a Secret is not written yet", [on, recorded("old"), wanted(undefined)]],
    ["it is cleared already", [on, recorded(), wanted("new")]],
    ["the spec is invalid", [on, recorded("old"), wanted("new"), g.spec({ version: "3" })]],
  ])("is left alone while %s", (_, changes) => expect(forgetApplied(g.given(...changes))).toBeUndefined());
});

test.each<Row<boolean>>([
  ["once authentication is recorded", [on, recorded(), wanted("new")], true],
  ["to turn authentication off", [off, recorded()], true],
  ["before authentication is recorded", [on, wanted("new")], false],
  ["before the old digest is cleared", [on, recorded("old"), wanted("new")], false],
  ["before their Secrets are written", [on, recorded(), wanted(undefined)], false],
  ["without a quorum", [on, recorded(), wanted("new"), g.noQuorum], false],
  ["in a cluster that never had authentication", [off], false],
])("whether the users are applied %s", (_, changes, isDue) =>
  expect(userSteps(g.given(...changes))).toEqual(isDue ? [{ kind: "ApplyUsers", needsLiveRead: true }] : []),
);

describe("status", () => {
  function status(changes: g.Change[], underWay: object[] = []) {
    const observed = g.given(...changes);
    return authStatus(observed, { due: userSteps(observed), underWay } as any);
  }
  const applied = [on, recorded("d"), wanted("d")];
  const pending = [on, recorded(), wanted("d")];
  const refused = g.refusing("ApplyUsers", { by: "etcd", message: "permission denied" });

  test.each<Row<RegExp>>([
    ["off", [off], /^True NotNeeded/],
    ["waiting for tokens", [off, g.spec(ON)], /^False UsersPending .*signed tokens/],
    ["being applied", pending, /^False UsersPending .*Secrets and a quorum/],
    ["changed", [...applied, wanted("new")], /^False UsersPending/],
    ["being turned off", [off, recorded("d")], /^False UsersPending/],
    ["refused", [...pending, refused], /^False UsersPending .*etcd refused them: permission denied/],
    ["applied", applied, /^True UsersApplied .*users of the spec\.$/],
    ["applied without TLS", [...applied, g.storedState({ tls: false })], /^True UsersApplied .*in the clear/],
    ["with a bad Secret", [...applied, wanted("d", ["the Secret s is bad"])], /^False UserInvalid .*Secret s is bad/],
    ["with a taken name", [...applied, recorded("d", { taken: ["app"] })], /^False UserInvalid .*user app .*takeOver/],
  ])("of authentication that is %s", (_, changes, expected) => {
    const verdict = status(changes).conditions?.UsersReady;
    expect(`${verdict?.status} ${verdict?.reason} ${verdict?.message}`).toMatch(expected);
  });

  test("pending users keep the cluster from being ready, unless a rollout explains more", () => {
    expect(status(pending).notReady).toMatchObject({ reason: "UsersPending" });
    expect(status(pending, [{ reason: "RollingOut" }]).notReady).toBeUndefined();
    expect(status([...applied, wanted("d", ["a bad Secret"])]).notReady).toBeUndefined();
  });
});
