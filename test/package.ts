import { cp, mkdir, mkdtemp } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { ROOT } from "./lab/root.js";
import { run } from "./lab/shell.js";

const SOURCES = ["package.json", "package-lock.json", "tsconfig.json", "README.md", ".gitignore", "src", "crds"];

/** Installs the package as a user would, outside the checkout: in `tarball` from `npm pack`, and in `git` from a git URL. */
export async function installPackages(): Promise<string> {
  const root = await mkdtemp(join(tmpdir(), "quorate-package-"));
  const repository = join(root, "repository");
  for (const path of SOURCES) await cp(join(ROOT, path), join(repository, path), { recursive: true });
  const git = (...args: string[]): Promise<string> =>
    run(["git", "-c", "user.name=test", "-c", "user.email=test@quorate.test", ...args], { cwd: repository });
  for (const args of [["init"], ["add", "."], ["commit", "--no-gpg-sign", "--message=test"]]) await git(...args);
  const tarball = (await run(["npm", "pack", "--silent", `--pack-destination=${root}`], { cwd: ROOT })).trim();
  for (const [name, source] of Object.entries({
    tarball: join(root, tarball),
    git: `git+${pathToFileURL(repository).href}`,
  })) {
    await mkdir(join(root, name));
    await run(["npm", "install", "--prefix=.", "--prefer-offline", "--no-audit", source], { cwd: join(root, name) });
  }
  return root;
}
