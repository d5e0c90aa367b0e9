import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { load } from "js-yaml";
import { Metrics } from "../../src/controller/metrics.js";
import { installPromtool } from "../../tools/lab/install/tools.js";
import { run } from "../../tools/lab/shell.js";

const { spec }: any = load(readFileSync("deploy/chart/shared/monitoring/alerts.yaml", "utf8"));
const { rules } = spec.groups[0];

const of = (name: string, value: number | string, labels = "") => ({
  series: `quorate_${name}{namespace="ns", etcd_cluster="demo", ${labels}}`,
  values: typeof value === "string" ? value : `${value}+0x60`,
});
const condition = (type: string, status: string, reason: string) =>
  of("cluster_condition", 1, `type="${type}", status="${status}", reason="${reason}"`);
const down = condition("Available", "False", "Unavailable");
const notReady = (reason: string) => condition("Ready", "False", reason);
const [quota, tolerance] = [of("cluster_quota_bytes", 100), of("cluster_failure_tolerance", 0)];

const unhealthy = (reason: string) => condition("Healthy", "False", reason);
const healthy = condition("Healthy", "True", "NoProblemFound");

/** A series of etcd's own. Without `etcd_cluster`, it is from an etcd that quorate does not run. */
const ofEtcd = (name: string, values: string, labels = "", cluster = "demo") => ({
  series: `${name}{namespace="ns", etcd_cluster="${cluster}", pod="demo-0", ${labels}}`,
  values,
});
/** Each minute has 100 observations, of which `slow` are between 0.256 and 0.512 s, and the others below 0.008 s. */
const latencies = (name: string, slow: number, cluster?: string, labels = "") =>
  Object.entries({ "0.008": 100 - slow, "0.256": 100 - slow, "0.512": 100, "+Inf": 100 }).map(([le, each]) =>
    ofEtcd(`${name}_seconds_bucket`, `0+${each}x60`, `${labels}le="${le}"`, cluster),
  );
const [SYNCS, COMMITS, PEERS] = [
  "etcd_disk_wal_fsync_duration",
  "etcd_disk_backend_commit_duration",
  "etcd_network_peer_round_trip_time",
];
const leaderChanges = (values: string) => ofEtcd("etcd_server_leader_changes_seen_total", values);
const memory = (released: number, limit: number | string = 1000) => [
  ofEtcd("go_memstats_sys_bytes", "950+0x60"),
  ofEtcd("go_memstats_heap_released_bytes", `${released}+0x60`),
  of("cluster_memory_limit_bytes", limit),
];
const inUse = (values: string, maxQuota = 10_000) => [
  of("member_db_in_use_bytes", values, 'member="a"'),
  of("cluster_max_quota_bytes", maxQuota),
];
const restarts = (values: string) => of("member_restarts", values, 'member="a"');

/** For each alert, series that must fire it within 45 minutes, and then similar ones that must not. */
const CASES = {
  QuorateQuorumLost: [
    [down, notReady("Unavailable")],
    [down, notReady("Stopped")],
    [down, notReady("Superseded")],
  ],
  QuorateNoFailureTolerance: [
    [tolerance, notReady("MemberUnhealthy")],
    [tolerance, condition("Ready", "True", "ClusterReady")],
  ],
  QuorateNotReady: [[notReady("PreCheckFailed")], [notReady("AwaitingPromotion")]],
  QuorateJoinFailing: [
    [condition("MemberJoin", "False", "ImagePullFailed")],
    [condition("MemberJoin", "False", "Syncing")],
  ],
  QuorateAlarm: [[of("cluster_alarm", 1, 'alarm="NOSPACE"')], [of("cluster_alarm", 0, 'alarm="NOSPACE"')]],
  QuorateNearQuota: [
    [quota, of("member_db_size_bytes", 81, 'member="a"')],
    [quota, of("member_db_size_bytes", 79, 'member="a"')],
  ],
  QuorateSpaceRunningOut: [
    inUse("3000+10x60"),
    inUse("3000+1x60"),
    inUse("7000+0x60"),
    // A first load of data, and a quota that will grow.
    inUse("0+10x60"),
    inUse("5500+10x60", 21_000),
  ],
  QuorateSpaceLow: [[unhealthy("SpaceLow")], [unhealthy("SlowDisk")]],
  QuorateSlowDisk: [
    latencies(SYNCS, 5),
    [...latencies(SYNCS, 0), ...latencies(COMMITS, 0), healthy],
    latencies(SYNCS, 5, ""),
    // An idle member has no quantile.
    latencies(SYNCS, 5).map((series) => ({ ...series, values: "7+0x60" })),
  ],
  QuorateSlowPeer: [
    latencies(PEERS, 5),
    [...latencies(PEERS, 0), healthy],
    // A standby may be far away, and slows no write.
    [...latencies(PEERS, 5, "demo", 'To="b9", '), of("standby_connected", 1, 'member_id="b9"')],
    [...latencies(PEERS, 5), ofEtcd("etcd_server_is_learner", "1+0x60")],
  ],
  QuorateLeaderFlapping: [[leaderChanges("0+1x60")], [leaderChanges("1+0x35 2 3 4+0x20")], [leaderChanges("90+0x60")]],
  QuorateMemoryHigh: [memory(50), memory(200), memory(50, "Inf+0x60")],
  QuorateOutOfMemory: [[unhealthy("OutOfMemory")], [healthy]],
  QuorateMemberRestarting: [[restarts("0+0x35 1 2 3+0x20")], [restarts("0+0x35 1 2+0x20")], [restarts("9+0x60")]],
  QuorateRolloutRolledBack: [
    [of("cluster_rollout_state", 1, 'state="Error"')],
    [of("cluster_rollout_state", 1, 'state="Rolling"')],
  ],
  QuorateBackupFailing: [
    [condition("BackupReady", "False", "BackupMissed")],
    [condition("BackupReady", "Unknown", "NoBackupYet")],
  ],
  QuorateHistoryGap: [[of("backup_last_gap_timestamp_seconds", 0)], [of("backup_last_gap_timestamp_seconds", -1000)]],
  QuorateStandbyAbsent: [
    [of("standby_connected", 0)],
    [of("standby_connected", 1)],
    [of("standby_connected", "1+0x42 0+0x17")],
  ],
  QuorateStandbyBehind: [
    [of("standby_lag_seconds", 31)],
    [of("standby_lag_seconds", 29)],
    [of("standby_lag_seconds", "0+0x42 90+0x17")],
  ],
  QuorateCertificateExpiring: [
    [of("certificate_expiration_timestamp_seconds", 6 * 86_400)],
    [of("certificate_expiration_timestamp_seconds", 8 * 86_400)],
  ],
  QuorateNoLeader: [[of("leader", 0)], [of("leader", 0, 'pod="a"'), of("leader", 1, 'pod="b"')]],
  QuoratePassesFailing: [
    [of("reconcile_total", "0+1x60", 'result="error"')],
    [of("reconcile_total", 5, 'result="error"')],
  ],
};

/** Further series that must fire an alert, once. */
const ALSO_FIRING = {
  QuorateSlowDisk: [latencies(COMMITS, 5), [unhealthy("SlowDisk")], [...latencies(SYNCS, 5), unhealthy("SlowDisk")]],
  QuorateSlowPeer: [[unhealthy("SlowPeer")]],
  QuorateLeaderFlapping: [[unhealthy("LeaderFlapping")], [leaderChanges("0+1x60"), unhealthy("LeaderFlapping")]],
};

/** Each check is the series, a query, and the one value that it must have after 45 minutes. */
async function expectValues(checks: [input_series: object[], expr: string, value: number][]) {
  const tests = checks.map(([input_series, expr, value]) => ({
    interval: "1m",
    input_series,
    promql_expr_test: [{ expr, eval_time: "45m", exp_samples: [{ value }] }],
  }));
  const cwd = mkdtempSync(join(tmpdir(), "quorate-alerts-"));
  try {
    writeFileSync(join(cwd, "rules.json"), JSON.stringify(spec));
    writeFileSync(join(cwd, "tests.json"), JSON.stringify({ rule_files: ["rules.json"], tests }));
    expect(await run([await installPromtool(), "test", "rules", "tests.json"], { cwd })).toContain("SUCCESS");
  } finally {
    rmSync(cwd, { recursive: true });
  }
}

test("promtool finds that each alert fires when it should, and not otherwise", async () => {
  expect(rules.map(({ alert }) => alert)).toEqual(Object.keys(CASES));
  const firing = (alert: string) => `count(ALERTS{alertname="${alert}", alertstate="firing"}) or vector(0)`;
  await expectValues([
    ...Object.entries(CASES).flatMap(([alert, inputs]) =>
      inputs.map((input, i) => [input, firing(alert), Number(i === 0)]),
    ),
    ...Object.entries(ALSO_FIRING).flatMap(([alert, inputs]) => inputs.map((input) => [input, firing(alert), 1])),
  ] as any);
});

/** For each panel, its series, and the value of each of its queries. */
const PANELS: Record<string, [object[], ...number[]]> = {
  "Ready, or why not": [[notReady("Unavailable"), healthy], 1],
  "Healthy, or why not": [[notReady("Unavailable"), healthy], 1],
  "Slowest 1% of log syncs": [latencies(SYNCS, 2), 0.384],
  "Slowest 1% of database commits": [latencies(COMMITS, 2), 0.384],
  "Slowest 1% of round trips to peers": [latencies(PEERS, 2), 0.384],
  "Leader changes in 15 minutes": [[leaderChanges("0+1x60")], 15],
  "Memory and its limit": [memory(50), 900, 1000],
  Restarts: [[restarts("2+0x60")], 2],
  "Database and quota": [[of("member_db_size_bytes", 80, 'member="a"'), quota, ...inUse("60+0x60")], 80, 100, 60],
  "Forecast: share of the quota in a day": [inUse("3000+10x60", 100_000), 0.178],
  "Writes per second": [[ofEtcd("etcd_server_proposals_committed_total", "0+600x60")], 10],
  Alarms: [[of("cluster_alarm", 1, 'alarm="NOSPACE"')], 1],
  "Voters that may still fail": [[of("cluster_failure_tolerance", 2)], 2],
  Rollouts: [[of("cluster_rollout_state", 1, 'state="Rolling"'), of("cluster_rollout_state", 1, 'state="Succeed"')], 1],
  "Steps per second": [[of("steps_total", "0+60x60", 'kind="Promote", result="Done"')], 1],
  "Mean time of a join": [[of("join_duration_seconds_sum", 30), of("join_duration_seconds_count", 3)], 10],
  "Age of the last good backup": [[of("backup_last_success_timestamp_seconds", 700)], 2000],
  "Time until a certificate ends": [[of("certificate_expiration_timestamp_seconds", 3000)], 300],
  "Standby connected": [[of("standby_connected", 1)], 1],
  "Standby's lag": [[of("standby_lag_seconds", 12)], 12],
  "Operator: leaders, queue and passes per second": [
    [of("leader", 1), of("queue_depth", 4), of("reconcile_total", "0+120x60", 'result="success"')],
    ...[1, 4, 2],
  ],
  "Operator: slowest 1% of passes": [
    ["1", "+Inf"].map((le) => of("reconcile_duration_seconds_bucket", "0+60x60", `le="${le}"`)),
    0.99,
  ],
};

test("promtool finds that each query of the dashboard gives its value, and only for the chosen cluster", async () => {
  const { panels } = JSON.parse(readFileSync("deploy/chart/shared/monitoring/dashboard.json", "utf8"));
  expect(panels.map(({ title, targets }) => [title, targets.length])).toEqual(
    Object.entries(PANELS).map(([title, row]) => [title, row.length - 1]),
  );
  const filled = (expr: string, cluster: string) =>
    expr.replaceAll("$namespace", "ns").replaceAll("$cluster", cluster).replaceAll("$__rate_interval", "5m");
  await expectValues(
    panels.flatMap(({ title, targets }) => {
      const [series, ...values] = PANELS[title];
      return targets.flatMap(({ expr }, i) => [
        [series, `floor(1000 * sum(${filled(expr, "demo")}) + 0.25)`, Math.round(1000 * values[i])],
        ...(title.startsWith("Operator") ? [] : [[series, `count(${filled(expr, "other")}) or vector(0)`, 0]]),
      ]);
    }),
  );
});

test("the alerts and the dashboard use only metrics that the operator has", () => {
  const { registry } = new Metrics({ queueDepth: () => 0, isLeading: () => true });
  const text = ["alerts.yaml", "dashboard.json"].map((file) => readFileSync(`deploy/chart/shared/monitoring/${file}`));
  const used = [...text.join().matchAll(/quorate_\w+/g)].map(([name]) => name.replace(/_(bucket|sum|count)$/, ""));
  expect(used.filter((name) => !registry.getSingleMetric(name))).toEqual([]);
});

test("each alert links to its entry", () => {
  const page = readFileSync("docs/troubleshooting.md", "utf8");
  for (const { alert, annotations } of rules) {
    expect([annotations.runbook_url, page.includes(`\n### ${alert}\n`)]).toEqual([
      `docs/troubleshooting.md#${alert.toLowerCase()}`,
      true,
    ]);
  }
});
