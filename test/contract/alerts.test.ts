import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { load } from "js-yaml";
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

/** For each alert, series that must fire it within 45 minutes, and similar ones that must not. */
const CASES = {
  QuorateQuorumLost: [
    [down, notReady("Unavailable")],
    [down, notReady("Stopped")],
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
  QuorateRolloutRolledBack: [
    [of("cluster_rollout_state", 1, 'state="Error"')],
    [of("cluster_rollout_state", 1, 'state="Rolling"')],
  ],
  QuorateBackupFailing: [
    [condition("BackupReady", "False", "BackupMissed")],
    [condition("BackupReady", "Unknown", "NoBackupYet")],
  ],
  QuorateHistoryGap: [[of("backup_last_gap_timestamp_seconds", 0)], [of("backup_last_gap_timestamp_seconds", -1000)]],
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

test("promtool finds that each alert fires when it should, and not otherwise", async () => {
  expect(rules.map(({ alert }) => alert)).toEqual(Object.keys(CASES));
  const tests = Object.entries(CASES).flatMap(([alert, inputs]) =>
    inputs.map((input_series, i) => {
      const expr = `count(ALERTS{alertname="${alert}", alertstate="firing"}) or vector(0)`;
      return {
        interval: "1m",
        input_series,
        promql_expr_test: [{ expr, eval_time: "45m", exp_samples: [{ value: 1 - i }] }],
      };
    }),
  );
  const cwd = mkdtempSync(join(tmpdir(), "quorate-alerts-"));
  try {
    writeFileSync(join(cwd, "rules.json"), JSON.stringify(spec));
    writeFileSync(join(cwd, "tests.json"), JSON.stringify({ rule_files: ["rules.json"], tests }));
    expect(await run([await installPromtool(), "test", "rules", "tests.json"], { cwd })).toContain("SUCCESS");
  } finally {
    rmSync(cwd, { recursive: true });
  }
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
