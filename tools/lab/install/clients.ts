/** Real applications of etcd, and the judge of what they see. */
import { createHash } from "node:crypto";
import { cp, readFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { ROOT } from "../root.js";
import { run } from "../shell.js";
import { PATRONI, POSTGRESQL } from "../versions.js";
import { cached } from "./cache.js";
import { fromConda, installGo } from "./conda.js";

/** The folders that hold `patroni` and `patronictl`, and PostgreSQL's programs. */
export async function installPatroni(): Promise<string[]> {
  const base = await fromConda(`postgresql-${POSTGRESQL}`, [`postgresql=${POSTGRESQL}`, "python=3.12"]);
  const home = await cached(`patroni-${PATRONI}`, `Installing Patroni ${PATRONI}`, async (folder) => {
    await run([join(base, "python"), "-m", "venv", folder]);
    await run([join(folder, "bin/pip"), "install", "--quiet", `patroni[etcd3,psycopg2-binary]==${PATRONI}`]);
  });
  return [join(home, "bin"), base];
}

/** Builds the Go program in that folder of the project, and gives its path. */
async function buildGo(path: string): Promise<string> {
  const [source, name, hash] = [join(ROOT, path), basename(path), createHash("sha256")];
  for (const file of ["go.mod", "main.go"]) hash.update(await readFile(join(source, file)));
  const home = await cached(`${name}-${hash.digest("hex").slice(0, 12)}`, `Building ${path}`, async (folder) => {
    await cp(source, folder, { recursive: true });
    await run([await installGo(), "build", "-mod=mod", "-o", name, "."], { cwd: folder, env: { CGO_ENABLED: "0" } });
  });
  return join(home, name);
}

/** A program that holds leases and a watch through etcd's own Go client. */
export const installGoClient = (): Promise<string> => buildGo("test/e2e/support/go-client");

/** A program that writes as fast as etcd allows. */
export const installWriter = (): Promise<string> => buildGo("tools/bench/writer");

/** A program that checks a history for linearizability. */
export const installPorcupine = (): Promise<string> => buildGo("test/e2e/chaos/porcupine");
