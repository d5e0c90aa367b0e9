import { describe, expect, test } from "@jest/globals";
import { painterFor, screenOf } from "../../src/cli/screen.js";
import * as g from "../given.js";

const three = g.voters(3);
const deleting = (...names: string[]) => g.all(...names.map((name) => g.claim(name, { deleting: true })));
const readyOf = (...changes: g.Change[]) => g.statusGiven(...changes).conditions.find(({ type }) => type === "Ready");

describe("status names the true cause", () => {
  const stopped = (code: number, restarts: number, pod = {}) =>
    g.all(three, g.down("demo-1"), g.pod("demo-1", { container: { ...g.exit("", { code }), restarts }, ...pod }));
  test.each([
    ["a container that the kubelet has stopped, before its Pod shows that", stopped(0, 0), "MemberUnhealthy"],
    ["one that it had to kill at a deadline", stopped(137, 2, { disruption: "DeadlineExceeded" }), "MemberUnhealthy"],
    ["a finished Pod", stopped(1, 2, { ended: true }), "MemberUnhealthy"],
    ["an etcd that ends by itself again and again", stopped(0, 2), "MemberCrashing"],
  ])("for %s", (_, change, reason) => expect(readyOf(change)?.reason).toBe(reason));

  test("for a deleted claim", () =>
    expect(readyOf(g.voters(4), g.wants(3), deleting("demo-1"))?.message).toMatch(
      "Removing demo-1: its volume claim is being deleted",
    ));

  test("for a restart in a rollout", () => {
    const { members } = g.statusGiven(
      three,
      g.rolling({ options: { a: 1 } }),
      g.updated("demo-1"),
      g.down("demo-1"),
      g.pod("demo-1", { container: { started: false, restarts: 0 } }),
    );
    expect(members[1]).toMatchObject({ state: "Voter", reason: "Restarting" });
  });

  test("for a Pod that is pending, which has no log", () => {
    const pending = g.pod("demo-1", {
      node: undefined,
      unschedulable: "no room",
      container: { started: false, restarts: 0 },
    });
    const status = g.statusGiven(three, g.down("demo-1"), pending);
    const screen = screenOf({ metadata: { namespace: "ns", name: "demo" }, status } as any, painterFor(false));
    expect(screen).toMatch(/What to type\n {2}kubectl describe pod demo-1 -n ns$/);
  });
});
