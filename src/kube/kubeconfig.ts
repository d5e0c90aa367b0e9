/**
 * Merges kubeconfig files by kubectl's rules. The client library's rules differ: it uses the last current context, and
 * rejects a missing file or a name that occurs in two files.
 */
import { existsSync, readFileSync } from "node:fs";
import { dirname, resolve, sep } from "node:path";
import { load, YAMLException } from "js-yaml";
import { z } from "zod";
import { errorMessage } from "./errors.js";

type Fields = Record<string, unknown>;

/** The resolved current context. Its paths are absolute. */
export interface Current {
  cluster: Fields & { server: string };
  user: Fields;
  namespace: string;
}

const text = z.string().nullish();
const Entries = z.array(z.looseObject({ name: z.string() })).nullish();
const Config = z.object({ "current-context": text, contexts: Entries, clusters: Entries, users: Entries }).nullish();
const Entry = z.looseObject({ exec: z.looseObject({ command: z.string() }).nullish() }).nullish();
const Context = z.object({ cluster: text, user: text, namespace: text });

const PATH_FIELDS = ["certificate-authority", "client-certificate", "client-key", "tokenFile"];

function withAbsolutePaths(entry: z.infer<typeof Entry>, folder: string): Fields {
  const fields: Fields = { ...entry };
  for (const name of PATH_FIELDS) {
    const path = fields[name];
    if (path && typeof path === "string") fields[name] = resolve(folder, path);
  }
  // A command without a path separator is looked up in PATH.
  if (entry?.exec?.command.includes(sep)) fields.exec = { ...entry.exec, command: resolve(folder, entry.exec.command) };
  return fields;
}

function read(file: string): { folder: string; config: z.infer<typeof Config> } {
  try {
    return { folder: dirname(file), config: Config.parse(load(readFileSync(file, "utf8"), { json: true })) };
  } catch (cause) {
    // The parser's full message quotes the lines around the error, which may contain a token.
    const message = cause instanceof YAMLException ? cause.toString(true) : errorMessage(cause);
    throw new Error(`The kubeconfig ${file} cannot be read: ${message}`, { cause });
  }
}

/** Missing files are skipped. The first file that defines a name provides the whole entry. */
export function resolveCurrentContext(paths: string[]): Current | undefined {
  const files = paths.filter((path) => existsSync(path)).map(read);
  const find = (kind: "context" | "cluster" | "user", name?: string | null): Fields | undefined => {
    for (const { folder, config } of files) {
      const found = config?.[`${kind}s`]?.find((each) => each.name === name);
      if (found) return withAbsolutePaths(Entry.parse(found[kind]), folder);
    }
    return undefined;
  };
  const name = files.map(({ config }) => config?.["current-context"]).find(Boolean);
  if (!name) return undefined;
  const context = Context.parse(find("context", name) ?? {});
  const cluster = find("cluster", context.cluster);
  if (typeof cluster?.server !== "string")
    throw new Error(`The kubeconfig's current context ${name} does not exist, or names no cluster with a server.`);
  return {
    cluster: { ...cluster, server: cluster.server },
    user: find("user", context.user) ?? {},
    namespace: context.namespace || "default",
  };
}
