import { existsSync } from "node:fs";
import { mkdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { minorVersion } from "../../../src/api/version.js";
import { run } from "../shell.js";
import { ETCD_DEFAULT, ETCD_MINORS } from "../versions.js";
import { cached } from "./cache.js";
import { installGo } from "./conda.js";

/** The folder that holds `etcd` of that version. The default version's also holds `etcdctl` and `etcdutl`. */
export function installEtcd(version: string): Promise<string> {
  return cached(`etcd-${version}`, `Installing etcd ${version}`, async (folder) => {
    await build(version, "server", join(folder, "etcd"));
    if (version !== ETCD_DEFAULT) return;
    for (const tool of ["etcdctl", "etcdutl"]) await build(version, tool, join(folder, tool));
  });
}

/** The path of the etcdutl of that version's minor. */
export async function installEtcdutl(version: string): Promise<string> {
  const newest = ETCD_MINORS.find((each) => minorVersion(each) === minorVersion(version)) ?? version;
  const beside = join(await installEtcd(newest), "etcdutl");
  if (existsSync(beside)) return beside;
  const fill = (folder: string): Promise<void> => build(newest, "etcdutl", join(folder, "etcdutl"));
  return join(await cached(`etcdutl-${newest}`, `Installing etcdutl ${newest}`, fill), "etcdutl");
}

/** `go install` refuses etcd's modules for their `replace` lines, so an empty module requires them instead. */
async function build(version: string, module: string, output: string): Promise<void> {
  const [cwd, path] = [`${output}-module`, `go.etcd.io/etcd/${module}/v3`];
  const go = await installGo();
  await mkdir(cwd);
  await run([go, "mod", "init", "build"], { cwd });
  await run([go, "mod", "edit", `-require=${path}@v${version}`], { cwd });
  await run([go, "build", "-mod=mod", "-ldflags=-s", "-o", output, path], { cwd, env: { CGO_ENABLED: "0" } });
  await rm(cwd, { recursive: true });
}
