import { delimiter, join } from "node:path";
import { run } from "../../lab/shell.js";

/** A path below `node_modules` of one of the two installations that `npm test` makes. */
export const installed = (from: "tarball" | "git", path: string) =>
  join(process.env.QUORATE_PACKAGES ?? "", from, "node_modules", path);

export const pluginEnv = (from: "tarball" | "git" = "tarball") => ({
  PATH: installed(from, ".bin") + delimiter + process.env.PATH,
});

/** `kubectl quorate`, as kubectl finds it on the PATH. */
export const pluginIn = (namespace: string) => (args: string[], input?: string) =>
  run(["kubectl", "quorate", "-n", namespace, ...args], { env: pluginEnv(), input });
