import { expect, test } from "@jest/globals";
import { makeDiagnosis } from "../../src/cli/diagnose/diagnosis.js";
import { countElections } from "../../src/cli/diagnose/elections.js";
import { comparePages } from "../../src/cli/diagnose/measure.js";
import { renderDiagnosis } from "../../src/cli/diagnose/view.js";
import { readPodFacts } from "../../src/cli/pod-facts.js";
import * as g from "../given.js";

const MIB = 2 ** 20;
const SYNCS = "etcd_disk_wal_fsync_duration_seconds";

const page = ({ quick = 0, slow = 0, ...others }: Record<string, number>) =>
  Object.entries({
    [`${SYNCS}_bucket{le="0.002"}`]: quick,
    [`${SYNCS}_bucket{le="0.256"}`]: quick,
    [`${SYNCS}_bucket{le="0.512"}`]: quick + slow,
    [`${SYNCS}_sum`]: 0.002 * quick + 0.3 * slow,
    [`${SYNCS}_count`]: quick + slow,
    ...others,
  })
    .map(([name, value]) => `${name} ${value}\n`)
    .join("");

const measured = (before = {}, after: object = { quick: 50 }, probes = {}) => ({
  reading: comparePages(
    { text: page(before), at: 0 },
    { text: page({ ...after }), at: 5000 },
    { servesReads: true, quorumSeconds: 0.001, ...probes },
  ),
});
const slow = measured({ quick: 1e6 }, { quick: 1e6, slow: 15 });
const cutOff = measured({}, {}, { servesReads: false });
const silent = { reading: { kind: "Silent", cause: "no response in time" } };
const unread = { reading: { kind: "Unread", cause: "forbidden" } };
const exited = (reason: string, agoMs: number) => ({
  pod: {
    restarts: 2,
    memoryLimit: 64 * MIB,
    lastExit: { reason, code: 137, time: new Date(g.NOW - agoMs).toISOString() },
  },
});

function diagnose(changes: object[], { status = g.statusGiven(g.voters(3)) as any, ...more }: any = {}) {
  const members = [0, 1, 2].map((n) => ({
    name: `demo-${n}`,
    isVoter: true,
    pod: { restarts: 0 },
    ...measured(),
    ...changes[n],
  }));
  const cluster = { metadata: { namespace: "ns", name: "demo", generation: 1 }, spec: {}, status };
  return makeDiagnosis({ now: g.NOW, cluster, scope: "-n ns", isStopped: false, members, unread: [], ...more });
}

test.each<[string, object[], string[]]>([
  ["a sound cluster", [], []],
  ["a disk that has just become slow", [{}, slow], ["SlowDisk demo-1"]],
  ["a disk that was slow long ago", [measured({ slow: 1e6 }, { slow: 1e6, quick: 50 })], []],
  ["one slow sync among many", [measured({}, { quick: 200, slow: 1 })], []],
  [
    "a disk that hangs",
    [measured({ etcd_server_proposals_pending: 3 }, { etcd_server_proposals_pending: 9 })],
    ["Stalled demo-0"],
  ],
  ["a far peer", [{}, {}, measured({}, {}, { quorumSeconds: 0.3 })], ["SlowPeer demo-2"]],
  ["reads that wait for a slow disk", [slow, measured({}, {}, { quorumSeconds: 0.3 })], ["SlowDisk demo-0"]],
  ["a member that hangs", [silent], ["MemberUnhealthy demo-0"]],
  [
    "no quorum",
    [silent, { reading: { kind: "NotRunning", cause: "-" } }, cutOff],
    ["Unavailable demo-0,demo-1,demo-2"],
  ],
  ["one member down and two unknown", [silent, unread, unread], ["MemberUnhealthy demo-0"]],
  ["elections", [{ elections: { unplanned: 2 } }, { elections: { unplanned: 1 } }], ["LeaderFlapping demo-0,demo-1"]],
  ["a rollout's transfers", [{ elections: { won: 5, unplanned: 0 } }], []],
  [
    "an OOM kill, and a crash",
    [exited("OOMKilled", 11_000), exited("Error", 0)],
    ["OutOfMemory demo-0", "Restarted demo-1"],
  ],
  ["an OOM kill of yesterday", [exited("OOMKilled", 86_400_000)], []],
  [
    "memory and CPU at their limits",
    [
      {
        pod: { restarts: 0, memoryLimit: 100 * MIB, cpuLimit: 0.5 },
        ...measured({}, { go_memstats_sys_bytes: 90 * MIB, process_cpu_seconds_total: 2.5 }),
      },
    ],
    ["MemoryLow demo-0", "CPULimited demo-0"],
  ],
  [
    "a file near its quota",
    [measured({}, { etcd_mvcc_db_total_size_in_bytes: 9 * MIB, etcd_server_quota_backend_bytes: 10 * MIB })],
    ["SpaceLow demo-0"],
  ],
  [
    "an alarm, which goes first",
    [slow, measured({}, {}, { alarm: "NOSPACE" })],
    ["AlarmRaised demo-1", "SlowDisk demo-0"],
  ],
])("the findings for %s", (_, members, expected) => {
  const diagnosis = diagnose(members);
  expect(diagnosis.findings.map(({ reason, members }) => `${reason} ${members}`)).toEqual(expected);
  expect(diagnosis.result).toBe(expected.length > 0 ? "ProblemsFound" : "NoProblemFound");
  for (const { evidence, fix } of diagnosis.findings) expect(Math.min(evidence.length, fix.length)).toBeGreaterThan(0);
  expect(renderDiagnosis(diagnosis)).not.toMatch(/undefined|NaN|Infinity/);
});

test("what could not be read is never called healthy", () => {
  const diagnosis = diagnose([unread], { unread: ["The metrics of demo-0: forbidden"] });
  expect(diagnosis.result).toBe("Unknown");
  expect(renderDiagnosis(diagnosis)).toMatch(
    /health is unknown.*Could not be read\n +The metrics of demo-0: forbidden/s,
  );
});

test("the operator's conditions join the plugin's finding, or stand alone", () => {
  const status = g.statusGiven(g.voters(3));
  const message = "demo-1 has a slow disk.\x1b[2J Check it.";
  status.conditions.push({ ...status.conditions[0], type: "Healthy", status: "False", reason: "SlowDisk", message });
  expect(diagnose([{}, slow], { status }).findings.map(({ evidence }) => evidence.length)).toEqual([3]);
  const alone = diagnose([], { status });
  expect(alone.findings).toMatchObject([{ reason: "SlowDisk", members: ["demo-1"] }]);
  expect(renderDiagnosis(alone)).toContain("kubectl quorate replace demo demo-1 -n ns");
  expect(renderDiagnosis(alone)).not.toContain("\x1b");
});

test("a missing operator is a finding, and a stopped cluster is none", () => {
  expect(diagnose([], { abandonedLease: "quorate-system/quorate" }).findings[0].reason).toBe("OperatorDown");
  expect(diagnose([], { status: { observedGeneration: -1 } }).findings[0].reason).toBe("OperatorDown");
  expect(diagnose([silent, silent, silent], { isStopped: true }).result).toBe("Stopped");
});

test("a transfer of the leadership is no unplanned election", () => {
  const log = [
    '{"msg":"a1 became leader at term 2"}',
    '{"msg":"a1 [term 4] received MsgTimeoutNow from b2 and starts an election to get leadership."}',
    '{"msg":"a1 became leader at term 5"}',
    '{"msg":"raft.node: a1 elected leader b2 at term 6"}',
  ];
  expect(countElections(log.join("\n"))).toEqual({ won: 2, unplanned: 1 });
});

test("a Pod shows why its etcd does not run, and how it last exited", () => {
  const terminated = { reason: "OOMKilled", exitCode: 137, finishedAt: "2030-01-01T00:00:00Z" };
  const container = {
    name: "etcd",
    restartCount: 4,
    state: { waiting: { reason: "CrashLoopBackOff" } },
    lastState: { terminated },
  };
  const spec = { containers: [{ name: "etcd", resources: { limits: { memory: "64Mi" } } }] };
  expect(readPodFacts({ spec, status: { containerStatuses: [container] } } as any)).toMatchObject({
    notRunning: "its container is CrashLoopBackOff",
    restarts: 4,
    lastExit: { reason: "OOMKilled", code: 137 },
    memoryLimit: 64 * MIB,
  });
});

test("a peer is not slow at the distance that the heartbeat interval is tuned for", () => {
  const spec = { options: { "heartbeat-interval": 250 } };
  const status = g.statusGiven(g.voters(3));
  const cluster = { metadata: { namespace: "ns", name: "demo", generation: 1 }, spec, status };
  const reasons = (quorumSeconds: number) =>
    diagnose([{}, {}, measured({}, {}, { quorumSeconds })], { cluster }).findings.map(({ reason }) => reason);
  expect([reasons(0.6), reasons(1.2)]).toEqual([[], ["SlowPeer"]]);
});

test("a far peer is slow if it votes, and not if it is a standby", () => {
  const far = (id: string) => ({ reading: { ...measured().reading, peerSeconds: { [id]: 0.3 } } });
  const slowMembers = (isVoter: boolean) =>
    diagnose([far("c"), {}, { ...far("a"), isVoter, status: { id: "c" } }]).findings.flatMap(({ members }) => members);
  expect([slowMembers(true), slowMembers(false)]).toEqual([["demo-0", "demo-2"], []]);
});
