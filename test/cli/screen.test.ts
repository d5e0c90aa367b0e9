import { expect, test } from "@jest/globals";
import { createPainter, renderScreen } from "../../src/cli/screen.js";
import * as g from "../given.js";

const screen = (changes: g.Change[], isColoured = false, generation = 1) =>
  renderScreen(
    { metadata: { namespace: "ns", name: "demo", generation }, status: g.statusGiven(...changes) } as any,
    createPainter(isColoured),
  );
const three = g.voters(3);

test("a member that is down: what is wrong, what happens next, and what to type", () =>
  expect(screen([three, g.down("demo-1")])).toBe(`ns/demo  Abnormal  2/3 healthy, etcd 3.6.17, leader demo-0

MEMBER   STATE       ROLE       LAG   VERSION   SIZE   NODE
demo-0   Voter       leader     0     3.6.17    20Ki   node-1
demo-1   Unhealthy   follower   -     -         -      node-2
demo-2   Voter       follower   0     3.6.17    20Ki   node-3

What is wrong
  MemberUnhealthy: demo-1 is not healthy: it does not respond on node-2 (no answer in time). It will be replaced at 2030-01-01T00:05:00Z unless it comes back.

Backups
  None: spec.backup is not set.

What to type
  kubectl quorate diagnose demo -n ns
  kubectl logs demo-1 -c etcd -n ns
  kubectl quorate replace demo demo-1 -n ns   # if it will not come back`));

test("a join shows its lag, and is nothing wrong", () => {
  const text = screen([three, g.wants(4), g.learner("demo-3"), g.answers("demo-3", { appliedIndex: 904 })]);
  expect(text).toMatch(/demo-3 +Syncing +learner +4096 .*\n\nWhat happens next\n {2}demo-3 has applied 904 of 5000/);
  expect(text).not.toContain("wrong");
});

test("nor is a join that others wait for", () => {
  const queued = g.all(g.planned("demo-4"), g.pvc("demo-4", { isOfJoiner: true }));
  const text = screen([three, g.wants(5), g.learner("demo-3"), queued]);
  expect(text).toMatch(/demo-4 +WaitingForTurn/);
  expect(text).not.toContain("wrong");
});

test("a status of an older spec says so", () =>
  expect(screen([three], false, 2)).toContain("has not seen the newest spec"));

test("only colour that is asked for reaches the terminal", () => {
  const crashing = [three, g.crashed("demo-1", "\x1b[2Jgone\nfake line")];
  expect(screen(crashing)).toContain(" [2Jgone fake line");
  expect(screen([three], true)).toContain("\x1b[32mRunning");
});

const shown = (status: object, spec = {}, now?: number) =>
  renderScreen(
    { metadata: { namespace: "ns", name: "demo" }, spec, status: { ...g.statusGiven(three), ...status } } as any,
    createPainter(false),
    { now },
  );

test("a cluster that is ready and not healthy says so at the top, with its members' last exits", () => {
  const { members, conditions } = g.statusGiven(three);
  expect(shown({})).toMatch(/NODE\n.*\nHealthy: No member is slow/s);
  const lastExit = { reason: "OOMKilled", code: 137, time: "2030-01-01T00:00:00Z" };
  const killed = { status: "False", reason: "OutOfMemory", message: "demo-0 was killed." };
  const text = shown({
    members: members.map((member, n) => (n === 0 ? { ...member, restarts: 2, lastExit } : member)),
    conditions: conditions.map((each) => (each.type === "Healthy" ? { ...each, ...killed } : each)),
  });
  expect(text).toMatch(
    /healthy, but OutOfMemory.*demo-0 .* 2 +OOMKilled \(137\) at 2030.*demo-0 was killed.*diagnose/s,
  );
});

test("the backups: the last one, the window, or why there is none", () => {
  const spec = { backup: { schedule: "0 3 * * *", continuous: { enabled: true } } };
  const lastBackupTime = "2030-01-01T00:00:00Z";
  const backup = { recoverableFrom: lastBackupTime, recoverableUntil: lastBackupTime, recoverableRevision: 7 };
  expect(shown({ lastBackupTime, backup }, spec, Date.parse("2030-01-01T03:00:00Z"))).toMatch(
    /Backups\n.*ended at 2030-01-01T00:00:00Z, 3 hours ago.*"0 3 \* \* \*".*\n {2}Any moment from .*revision 7/,
  );
  expect(shown({ lastBackupTime }, spec)).toContain("One is on its way");
  expect(shown({}, { ...spec, paused: true })).toMatch(/no good backup yet.*none while the cluster is paused/s);
});

test("a restore that fails is wrong, although it is tried again", () => {
  const { conditions, ...status } = g.statusGiven(three);
  const failed = { ...conditions[0], reason: "RestoreFailed", message: "It is encrypted." };
  const both = [
    { ...failed, type: "Ready", status: "False" },
    { ...failed, type: "Progressing", status: "True" },
  ];
  const text = shown({ ...status, phase: "Creating", conditions: both });
  expect(text).toContain("What is wrong\n  RestoreFailed: It is encrypted.");
  expect(text).not.toContain("What happens next");
});
