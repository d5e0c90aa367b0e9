/** `npm run bench`: selects the parts, and starts the labs that they need. */
import { chmod, mkdir, mkdtemp, rm, symlink } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { jest, listScenarios } from "../../test/jest.js";
import { anyOf, ChoiceError, installFor } from "../../test/tiers.js";
import { startLab, type Build } from "../lab/lab.js";
import { applyManifests } from "../lab/operator.js";
import { withProgress } from "../lab/progress.js";
import { ROOT } from "../lab/root.js";
import { run } from "../lab/shell.js";
import { chooseParts, type Selection } from "./parts.js";

/** The lab of each jest project. */
const LABS: Record<string, { builds: Build[]; platform: string }> = {
  bench: { builds: ["today", "released"], platform: "usual" },
  "no-nodes": { builds: [], platform: "no-nodes" },
};

/** Builds the plugin, and links it where the scenarios look for the installed package. */
async function linkPlugin(packages: string): Promise<void> {
  await run(["npm", "run", "build"]);
  const plugin = join(ROOT, "dist/cli/main.js");
  const bin = join(packages, "tarball/node_modules/.bin");
  await mkdir(bin, { recursive: true });
  await chmod(plugin, 0o755);
  await symlink(plugin, join(bin, "kubectl-quorate"));
  process.env.QUORATE_PACKAGES = packages;
}

async function runOnLab(project: string, titles: string[]): Promise<void> {
  const lab = await startLab(LABS[project]);
  try {
    await applyManifests(lab.inside(["kubectl"]));
    // Each benchmark runs its own operators, with the shipped rights.
    await run(
      lab.inside(["kubectl", "-n", "quorate-system", "delete", "deployment", "quorate", "--cascade=background"]),
    );
    await jest([project], [`--testNamePattern=^${anyOf(titles)}$`], lab.inside);
  } finally {
    await lab.stop();
  }
}

export async function runBenchmarks(selection: Selection): Promise<void> {
  const chosen = chooseParts(
    await withProgress("Listing the parts", () => listScenarios(Object.keys(LABS))),
    selection,
  );
  if (typeof chosen === "string") throw new ChoiceError(chosen);
  await installFor(chosen);
  const packages = await mkdtemp(join(tmpdir(), "quorate-package-"));
  try {
    await linkPlugin(packages);
    for (const project of Object.keys(LABS)) {
      const titles = chosen.filter((each) => each.project === project).map(({ title }) => title);
      if (titles.length > 0) await runOnLab(project, titles);
    }
  } finally {
    await rm(packages, { recursive: true });
  }
}
