/** Programs that only some tests use. */
import { cp } from "node:fs/promises";
import { join } from "node:path";
import { ROOT } from "../root.js";
import { run, which } from "../shell.js";
import { HELM, PROMETHEUS } from "../versions.js";
import { cached } from "./cache.js";
import { condaInstall } from "./download.js";
import { unpackDebian } from "./runtime.js";

async function fromConda(name: string, packages: string[]): Promise<string> {
  if (!which("micromamba"))
    throw new Error(`This test needs ${packages.join(" and ")} from conda-forge: install micromamba.`);
  const home = await cached(name, `Installing ${packages.join(", ")}`, (folder) =>
    condaInstall(join(folder, "prefix"), packages),
  );
  return join(home, "prefix", "bin");
}

/** The folder that holds `helm` and `prometheus`. */
export const installTools = (): Promise<string> =>
  fromConda(`tools-${HELM}-${PROMETHEUS}`, [`kubernetes-helm=${HELM}`, `prometheus=${PROMETHEUS}`]);

/** conda-forge's Prometheus comes without it. */
export async function installPromtool(): Promise<string> {
  return join(
    await cached("promtool", "Unpacking promtool", (folder) => unpackDebian(["prometheus"], folder)),
    "usr/bin/promtool",
  );
}

/** Builds the program that judges health as Flux and Argo CD do. Go's own cache makes a second build quick. */
export async function buildHealthJudge(folder: string): Promise<string> {
  const go = which("go") ?? join(await fromConda("go", ["go-nocgo"]), "go");
  await cp(join(ROOT, "test/contract/health"), folder, { recursive: true });
  await run([go, "build", "-mod=mod", "-o", "judge", "."], { cwd: folder, env: { CGO_ENABLED: "0" } });
  return join(folder, "judge");
}
