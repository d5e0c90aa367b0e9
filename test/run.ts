/** `npm test`: every layer, the cheapest first. */
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { printFigures } from "./figures.js";
import { kubernetesWithOperator, requireKubernetes } from "./lab/choice.js";
import { installEtcd } from "./lab/install/etcd.js";
import { run, runAttached } from "./lab/shell.js";
import { ETCD_ALL } from "./lab/versions.js";
import { startLab } from "./lab/lab.js";
import { applyManifests } from "./lab/operator.js";

const { values: options } = parseArgs({
  options: {
    "use-kubeconfig": { type: "boolean" },
    /** Only the scenarios whose title matches. */
    only: { type: "string" },
    /** How many scenarios run at once. */
    "side-by-side": { type: "string", default: "8" },
    /** Only the example rollout, this many times. */
    soak: { type: "string" },
    kill: { type: "boolean" },
    /** Only chaos, for so many minutes. */
    chaos: { type: "boolean" },
    minutes: { type: "string" },
    seed: { type: "string", default: "1" },
  },
});

const totals = { passed: 0, failed: 0 };

async function jest(projects: string[], args: string[] = [], wrap = (command: string[]) => command): Promise<void> {
  const folder = mkdtempSync(join(tmpdir(), "quorate-results-"));
  const report = ["--json", `--outputFile=${join(folder, "results.json")}`];
  const filter = options.only ? ["--testNamePattern", options.only] : [];
  const node = [process.execPath, "--experimental-vm-modules", "--disable-warning=ExperimentalWarning"];
  const command = [...node, "node_modules/jest/bin/jest.js", "--forceExit", ...report, ...filter, ...args];
  try {
    const code = await runAttached(wrap([...command, "--selectProjects", ...projects]));
    const result = JSON.parse(readFileSync(join(folder, "results.json"), "utf8")) as Record<string, number>;
    totals.passed += result.numPassedTests ?? 0;
    totals.failed += Math.max(result.numFailedTests ?? 0, Math.sign(code));
  } finally {
    rmSync(folder, { recursive: true });
  }
}

function sideBySide(): string[] {
  const width = Number(options["side-by-side"]);
  const workers = options.soak ? 1 : Math.min(width, 2);
  return ["--verbose", `--maxConcurrency=${Math.ceil(width / workers)}`, `--maxWorkers=${workers}`];
}

async function onKubernetes(): Promise<void> {
  const { lab, inside } = await kubernetesWithOperator();
  const together = sideBySide();
  if (!lab) {
    process.env.QUORATE_USE_KUBECONFIG = "true";
    console.error("Only the scenarios that need nothing but kubectl run here. The others need the lab.");
    return jest(["portable"], together);
  }
  try {
    if (options.soak) {
      Object.assign(process.env, { QUORATE_SOAK_RUNS: options.soak, QUORATE_SOAK_KILL: String(options.kill ?? false) });
      await jest(["soak"], together, inside);
    } else if (options.chaos) {
      Object.assign(process.env, { QUORATE_CHAOS_MINUTES: options.minutes ?? "30", QUORATE_CHAOS_SEED: options.seed });
      await jest(["chaos"], ["--verbose"], inside);
    } else {
      await jest(["portable", "e2e"], together, inside);
      await jest(["alone", "soak", "chaos"], ["--verbose", "--runInBand"], inside);
    }
    printFigures(lab.state);
  } finally {
    await lab.stop();
  }
}

/** Each scenario runs an operator of its own. Without its image the installed one never starts, and lends its rights. */
async function onOtherPlatform(): Promise<void> {
  const [lab] = await Promise.all([startLab({ withOperator: false, platform: "other" }), run(["npm", "run", "build"])]);
  try {
    await applyManifests(lab.inside(["kubectl"]));
    await jest(["outside"], sideBySide(), (command) => lab.inside(command));
  } finally {
    await lab.stop();
  }
}

if (!(Number(options.minutes ?? 1) > 0) || !/^\d+$/.test(options.seed)) {
  console.error("--minutes must be a number above 0, and --seed a whole number.");
  process.exit(2);
}
requireKubernetes();
if (!options.only && !options.soak && !options.chaos) {
  for (const version of ETCD_ALL) await installEtcd(version);
  await jest(["unit", "sim", "contract"], ["--maxWorkers=2"]);
  if (!options["use-kubeconfig"]) await jest(["lab"]);
}
if (totals.failed === 0) await onKubernetes();
if (totals.failed === 0 && !options.soak && !options.chaos && !options["use-kubeconfig"]) await onOtherPlatform();
console.log(`${totals.passed} passed, ${totals.failed} failed`);
process.exit(totals.failed > 0 || totals.passed === 0 ? 1 : 0);
