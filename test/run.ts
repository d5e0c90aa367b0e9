/** `npm test`: every layer. */
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { printFigures } from "./figures.js";
import { kubernetesWithOperator, requireKubernetes } from "./lab/choice.js";
import { installTools } from "./lab/install/tools.js";
import { startLab } from "./lab/lab.js";
import { applyManifests } from "./lab/operator.js";
import { withProgress } from "./lab/progress.js";
import { run, runAttached } from "./lab/shell.js";
import { installPackages } from "./package.js";

const { values: options } = parseArgs({
  options: {
    "use-kubeconfig": { type: "boolean" },
    /** Only the scenarios whose title matches. */
    only: { type: "string" },
    /** How many scenarios run at once. */
    "side-by-side": { type: "string", default: "7" },
    /** Only the example rollout, this many times. */
    soak: { type: "string" },
    kill: { type: "boolean" },
    /** Only chaos, for so many minutes. */
    chaos: { type: "boolean" },
    minutes: { type: "string", default: "30" },
    seed: { type: "string", default: "1" },
    /** Only the benchmarks. */
    bench: { type: "boolean" },
    rounds: { type: "string", default: "5" },
  },
});

type Wrap = (command: string[]) => string[];

interface Results {
  numPassedTests: number;
  numFailedTests: number;
  testResults: { assertionResults: { title: string; failureMessages: string[] }[] }[];
}

const totals = { passed: 0, failed: 0 };
/** Said again at the end, where a reader of a long log looks. */
const failures: string[] = [];
const ONE_BY_ONE = ["--verbose", "--runInBand"];

async function jest(projects: string[], args: string[] = [], wrap: Wrap = (command) => command): Promise<void> {
  const folder = mkdtempSync(join(tmpdir(), "quorate-results-"));
  const report = ["--json", `--outputFile=${join(folder, "results.json")}`];
  const filter = options.only ? ["--testNamePattern", options.only] : [];
  const node = [process.execPath, "--experimental-vm-modules", "--disable-warning=ExperimentalWarning"];
  const command = [...node, "node_modules/jest/bin/jest.js", "--forceExit", ...report, ...filter, ...args];
  try {
    const code = await runAttached(wrap([...command, "--selectProjects", ...projects]));
    const result = JSON.parse(readFileSync(join(folder, "results.json"), "utf8")) as Results;
    totals.passed += result.numPassedTests;
    totals.failed += Math.max(result.numFailedTests, Math.sign(code));
    for (const { title, failureMessages } of result.testResults.flatMap((file) => file.assertionResults))
      if (failureMessages.length > 0) failures.push(`FAILED: ${title}\n${failureMessages[0]?.slice(0, 1200)}`);
  } finally {
    rmSync(folder, { recursive: true });
  }
}

const WIDTH = Number(options["side-by-side"]);
const sideBySide = (width = WIDTH): string[] => [...ONE_BY_ONE, `--maxConcurrency=${width}`];

async function onLab(work: (inside: Wrap) => Promise<unknown>): Promise<void> {
  const { lab, inside } = await kubernetesWithOperator();
  try {
    await work(inside);
    if (lab) printFigures(lab.state);
  } finally {
    await lab?.stop();
  }
}

/** No operator watches all its namespaces for long, so each scenario can run one of its own. */
async function onOtherPlatform(): Promise<void> {
  await installTools();
  const lab = await startLab({ platform: "other" });
  const inside: Wrap = (command) => lab.inside(command);
  try {
    await jest(["first"], ONE_BY_ONE, inside);
    // The scenarios' operators borrow the shipped rights. The shipped Deployment must not run.
    await applyManifests(inside(["kubectl"]));
    await run(inside(["kubectl", "-n", "quorate-system", "delete", "deployment", "quorate", "--cascade=foreground"]));
    // One wait here can span dozens of starts of the operator.
    process.env.QUORATE_PATIENCE ??= "1000";
    await jest(["outside"], sideBySide(Math.min(WIDTH, 4)), inside);
  } finally {
    await lab.stop();
  }
}

async function withoutKubernetes(): Promise<void> {
  if (!options.only) await jest(["unit", "sim", "contract"], ["--runInBand"]);
  process.env.QUORATE_PACKAGES = await withProgress("Installing the package", installPackages);
}

async function everything(): Promise<void> {
  try {
    await onLab(async (inside) => {
      await jest(["scenarios"], sideBySide(), inside);
      // Scenarios that need the lab to themselves mostly wait, and leave a core to the other layers.
      const alone = jest(["alone", "chaos"], ONE_BY_ONE, inside).then(() => jest(["last"], ONE_BY_ONE, inside));
      await Promise.all([alone, withoutKubernetes()]);
    });
    await onOtherPlatform();
    if (!options.only) await jest(["lab"]);
  } finally {
    if (process.env.QUORATE_PACKAGES) rmSync(process.env.QUORATE_PACKAGES, { recursive: true });
  }
}

async function benchmarks(): Promise<void> {
  process.env.QUORATE_BENCH_ROUNDS = options.rounds;
  await run(["npm", "run", "build"]);
  if (options.only !== "fleet") await onLab((inside) => jest(["bench"], ONE_BY_ONE, inside));
  if (options.only && options.only !== "fleet") return;
  const lab = await startLab({ withOperator: false, platform: "no-nodes" });
  try {
    await applyManifests(lab.inside(["kubectl"]));
    await jest(["fleet"], ONE_BY_ONE, (command) => lab.inside(command));
  } finally {
    await lab.stop();
  }
}

async function onOwnCluster(): Promise<void> {
  process.env.QUORATE_USE_KUBECONFIG = "true";
  console.error("Only the scenarios that need nothing but kubectl run here. The others need the lab.");
  if (!options.only) await jest(["unit", "sim", "contract"]);
  await onLab(() => jest(["portable"], sideBySide()));
}

if (!(Number(options.minutes) > 0) || !/^\d+$/.test(options.seed) || !/^[1-9]\d*$/.test(options.rounds)) {
  console.error("--minutes must be a number above 0, --seed a whole number, and --rounds a whole number above 0.");
  process.exit(2);
}
requireKubernetes();
if (options["use-kubeconfig"]) await onOwnCluster();
else if (options.soak) {
  Object.assign(process.env, { QUORATE_SOAK_RUNS: options.soak, QUORATE_SOAK_KILL: String(options.kill ?? false) });
  await onLab((inside) => jest(["soak"], sideBySide(), inside));
} else if (options.chaos) {
  Object.assign(process.env, { QUORATE_CHAOS_MINUTES: options.minutes, QUORATE_CHAOS_SEED: options.seed });
  await onLab((inside) => jest(["chaos"], ONE_BY_ONE, inside));
} else if (options.bench) await benchmarks();
else await everything();
for (const failure of failures) console.log(failure);
console.log(`${totals.passed} passed, ${totals.failed} failed`);
process.exit(totals.failed > 0 || totals.passed === 0 ? 1 : 0);
