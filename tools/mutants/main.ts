/** `npm run mutants`: Stryker changes the member machine, the guard and the scheduler, a place at a time, and the unit tests must notice. */
import { join } from "node:path";
import { cached } from "../lab/install/cache.js";
import { ROOT } from "../lab/root.js";
import { run, runAttached } from "../lab/shell.js";
import { STRYKER } from "../lab/versions.js";

// It has many dependencies, which each build of the image would fetch if it stood in package.json.
const home = await cached(`stryker-${STRYKER}`, `Installing Stryker ${STRYKER}`, async (folder) => {
  const packages = ["core", "jest-runner"].map((name) => `@stryker-mutator/${name}@${STRYKER}`);
  await run(["npm", "install", `--prefix=${folder}`, "--ignore-scripts", ...packages], { cwd: folder });
});
const command = [join(home, "node_modules/.bin/stryker"), "run", "tools/mutants/stryker.json"];
process.exit(await runAttached([...command, ...process.argv.slice(2)], { cwd: ROOT }));
