import { expect, test } from "@jest/globals";
import { cpSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { ROOT } from "../../tools/lab/root.js";
import { run } from "../../tools/lab/shell.js";

const simulate = (cwd: string, ...args: string[]) =>
  run([process.execPath, "--import=tsx", "test/sim/main.ts", ...args], { cwd });

test("a fixed set of schedules holds every invariant, and reaches everything", async () => {
  expect(await simulate(ROOT, "--runs=1000", "--seed=3")).toMatch(/held every invariant.\nThey reached all/);
});

/**
 * Each safety rule, broken in a copy of the source: the file, the rule's code, what replaces it, what must catch it,
 * and in which kind of schedule.
 */
const SABOTAGE = [
  [
    "drop the quorum guard",
    "member/guard.ts",
    "if (healthy >= quorumOf(voters)) return undefined;",
    "return undefined;",
    "3: a re",
  ],
  [
    "delete before the removal is confirmed",
    "member/leave.ts",
    "DRAIN_SECONDS * 1000 ? step : undefined",
    '0 ? { ...step, kind: "DeleteClaim" } : undefined',
    "6: the data of a listed member",
  ],
  [
    "promote without catching up",
    "member/facts/fitness.ts",
    "return clocks.isCaughtUp && isReachable &&",
    "return",
    "3: a learner that is behind",
  ],
  [
    "trust status",
    "member/facts/identify.ts",
    "for (const matches of MATCHES) {",
    "for (const matches of cluster.lastStatus ? MATCHES : []) {",
    "8: the cluster did not come to rest",
  ],
  [
    "unlock the initial cluster",
    "member/objects/initial-cluster.ts",
    'initialCluster.kind === "New" ? "new" : "existing"',
    'initialCluster.kind === "Join" ? "existing" : "new"',
    "5: an empty volume bootstrapped",
  ],
  [
    "stop a Pod that alone keeps its volume",
    "member/facts/facts.ts",
    "member.claim?.deleting === true && Boolean(livePod(member))",
    "false",
    "11: the last copy",
  ],
  [
    "ignore --cascade=orphan",
    "member/deletion.ts",
    "if (observed.isOrphaned)",
    "if (false)",
    "(6: the data of a listed member|11: the last copy)",
  ],
  [
    "take what is not in the cache for gone",
    "cluster/observe/expected.ts",
    "ordinalOf(cluster.name, name) !== undefined",
    "false",
    "8: the cluster did not come to rest",
  ],
  [
    "take any answer for the member's own",
    "member/facts/identify.ts",
    'if (probe?.kind !== "Answer" || probe.clusterID !== view.clusterID) return undefined;',
    'if (probe?.kind !== "Answer") return undefined; if (view.hasQuorum) return probe;',
    "12: Ready is True for other data",
  ],
  [
    "take a destructive step without reading live",
    "controller/loop.ts",
    "certain.length === start.length",
    "true",
    "3: a restart",
  ],
  [
    "let the dead clock run without quorum",
    "member/facts/clocks.ts",
    "(dead && last.isDead ? tick.elapsedWithQuorum : 0)",
    "((dead && last.isDead) || !tick.hasQuorum ? tick.elapsed : 0)",
    "6: time without a quorum",
  ],
  [
    "sign with a new CA before all trust it",
    "features/certificates/rotation.ts",
    " && holders.every((ids) => ids.includes(id))",
    "",
    "3: a member shows a certificate",
  ],
  [
    "promote until the source is outvoted",
    "member/facts/source-voters.ts",
    "sourceVotersOf(observed).length - 1",
    "9",
    "13: the source lost its majority",
    "migrations",
  ],
  [
    "change peers over to https beside a source without TLS",
    "features/certificates/enabling.ts",
    ' && allows(observed, "enablingTLS")',
    "",
    "13: the source cannot dial",
    "migrations",
  ],
  [
    "let a backup go before its file",
    "features/backup/deletion.ts",
    'keepsFile || job?.state === "Succeeded"',
    "keepsFile || job",
    "of backups: a backup went before its file",
    "backups",
  ],
  [
    "give a restored member clients while the old ones run",
    "member/labels.ts",
    "stillServing(observed).length > 0 ||",
    "",
    "14: old and new members served at once",
  ],
  [
    "leave a transition out of the machine",
    "member/machine.ts",
    'Unhealthy: "serves no read", ',
    "",
    "1: a member went from Voter to Unhealthy",
  ],
];

test.each(SABOTAGE)("the simulator fails if we %s", async (...[, file, rule, broken, invariant, kind = "clusters"]) => {
  const copy = mkdtempSync(join(tmpdir(), "quorate-sabotage-"));
  try {
    for (const path of ["src", "test/sim", "package.json", "tsconfig.json"])
      cpSync(join(ROOT, path), join(copy, path), { recursive: true });
    symlinkSync(join(ROOT, "node_modules"), join(copy, "node_modules"));
    const source = readFileSync(join(copy, "src", file), "utf8");
    expect(source).toContain(rule);
    writeFileSync(join(copy, "src", file), source.replace(rule, broken));
    // The pattern is among the flags, which the error repeats, so it must also begin a line of the story.
    const sought = `Invariant ${invariant}`;
    const flags = ["--runs=5000", "--seed=1", `--only=${kind}`, `--seek=${sought}`, "--no-shrink"];
    await expect(simulate(copy, ...flags)).rejects.toThrow(new RegExp(`^${sought}`, "m"));
  } finally {
    rmSync(copy, { recursive: true });
  }
});
