import { readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { ROOT } from "../root.js";
import { run } from "../shell.js";
import { RELEASED } from "../versions.js";
import { cached } from "./cache.js";
import { installOnSystem } from "./runtime.js";

/** The tag of the released image in the lab. Today's is `dev`, and a node holds both. */
export const RELEASED_TAG = "released";

/** The folder that holds the files of the released commit. Its `deploy` names the released image. */
export function checkOutReleased(): Promise<string> {
  return cached(`released-${RELEASED}`, "Taking the released commit from git's history", async (folder) => {
    await installOnSystem({ git: "git" });
    const [archive, kustomization] = [join(folder, "tree.tar"), join(folder, "deploy/kustomization.yaml")];
    await run(["git", "archive", `--output=${archive}`, RELEASED], { cwd: ROOT }).catch((cause: unknown) => {
      throw new Error(`The tests need commit ${RELEASED}. In a shallow clone, run "git fetch --unshallow".`, { cause });
    });
    await run(["tar", "-xf", archive, "-C", folder]);
    await rm(archive);
    const text = await readFile(kustomization, "utf8");
    await writeFile(kustomization, text.replace("newTag: dev", `newTag: ${RELEASED_TAG}`));
  });
}
