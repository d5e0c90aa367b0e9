import { cp, mkdir, mkdtemp, symlink } from "node:fs/promises";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { installNode } from "../tools/lab/install/conda.js";
import type { Build } from "../tools/lab/lab.js";
import { ROOT } from "../tools/lab/root.js";
import { run } from "../tools/lab/shell.js";
import { NODE_OLDEST, RELEASED } from "../tools/lab/versions.js";

const SOURCES = [
  "package.json",
  "package-lock.json",
  "tsconfig.json",
  "README.md",
  ".gitignore",
  "src",
  "crds",
  "tools/build.js",
];

const gitURL = (repository: string): string => `git+${pathToFileURL(repository).href}`;

/** This checkout as it is now, committed or not, as a tarball and as a git repository. */
async function sourcesOfToday(root: string): Promise<{ tarball: string; git: string }> {
  const repository = join(root, "repository");
  for (const path of SOURCES) await cp(join(ROOT, path), join(repository, path), { recursive: true });
  const git = (...args: string[]): Promise<string> =>
    run(["git", "-c", "user.name=test", "-c", "user.email=test@quorate.test", ...args], { cwd: repository });
  for (const args of [["init"], ["add", "."], ["commit", "--no-gpg-sign", "--message=test"]]) await git(...args);
  const tarball = (await run(["npm", "pack", "--silent", `--pack-destination=${root}`], { cwd: ROOT })).trim();
  return { tarball: join(root, tarball), git: gitURL(repository) };
}

/**
 * Installs the package as a user would, outside the checkout and with the oldest Node.js that it supports: in
 * `tarball` from `npm pack`, and in `git` from a git URL. That Node.js is `bin/node`.
 */
export async function installPackages(build: Build): Promise<string> {
  const [root, node] = [await mkdtemp(join(tmpdir(), "quorate-package-")), await installNode(NODE_OLDEST)];
  const released = `${gitURL(ROOT)}#${RELEASED}`;
  const sources = build === "today" ? await sourcesOfToday(root) : { tarball: released, git: released };
  await mkdir(join(root, "bin"));
  await symlink(join(node, "node"), join(root, "bin/node"));
  // npm is a script, so it runs on the first node of the PATH too.
  const env = { PATH: join(root, "bin") + delimiter + process.env.PATH };
  for (const [name, source] of Object.entries(sources)) {
    const cwd = join(root, name);
    await mkdir(cwd);
    await run([join(node, "npm"), "install", "--prefix=.", "--prefer-offline", "--no-audit", source], { cwd, env });
  }
  return root;
}
