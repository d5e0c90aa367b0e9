import { readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { ROOT } from "../root.js";
import { run } from "../shell.js";
import { FIRST_RELEASE, RELEASED } from "../versions.js";
import { cached } from "./cache.js";
import { installOnSystem } from "./runtime.js";

/** The commit of each release, by the tag of its image in the lab. Today's tag is `dev`, and a node can hold them all. */
export const RELEASES = { released: RELEASED, first: FIRST_RELEASE };
export type Release = keyof typeof RELEASES;

/** The folder that holds the files of a release. Its `deploy` names that release's image. */
export function checkOutReleased(tag: Release = "released"): Promise<string> {
  const commit = RELEASES[tag];
  return cached(`${tag}-${commit}`, `Taking commit ${commit.slice(0, 7)} from git's history`, async (folder) => {
    await installOnSystem({ git: "git" });
    const [archive, kustomization] = [join(folder, "tree.tar"), join(folder, "deploy/kustomization.yaml")];
    await run(["git", "archive", `--output=${archive}`, commit], { cwd: ROOT }).catch((cause: unknown) => {
      throw new Error(`The tests need commit ${commit}. In a shallow clone, run "git fetch --unshallow".`, { cause });
    });
    await run(["tar", "-xf", archive, "-C", folder]);
    await rm(archive);
    const text = await readFile(kustomization, "utf8");
    await writeFile(kustomization, text.replace("newTag: dev", `newTag: ${tag}`));
  });
}
