/** What a source tree offers its users, as one line for each thing that somebody could rely on. */
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { load } from "js-yaml";
import { ROOT } from "../../../tools/lab/root.js";
import { run } from "../../../tools/lab/shell.js";

const read = (...path: string[]) => readFileSync(join(...path), "utf8");

function fieldsOf(path: string, schema): string[] {
  const { type, default: usual, enum: values = [], properties = {}, items, additionalProperties } = schema;
  return [
    `${path} is of type ${type}`,
    ...(usual === undefined ? [] : [`${path} defaults to ${JSON.stringify(usual)}`]),
    ...values.map((value) => `${path} takes ${value}`),
    ...Object.entries(properties).flatMap(([name, field]) => fieldsOf(`${path}.${name}`, field)),
    ...(items ? fieldsOf(`${path}[]`, items) : []),
    ...(typeof additionalProperties === "object" ? fieldsOf(`${path}.*`, additionalProperties) : []),
  ];
}

export function crdsOf(tree: string): string[] {
  return ["etcdclusters", "etcdbackups", "etcdrestores"].flatMap((plural) => {
    const { group, names, versions } = (load(read(tree, "crds", `${plural}.yaml`)) as any).spec;
    return versions
      .filter(({ served }) => served)
      .flatMap(({ name, schema, subresources = {} }) => [
        ...[names.plural, ...(names.shortNames ?? [])].map((word) => `${word}.${group} means ${names.kind}`),
        ...Object.keys(subresources).map((subresource) => `${names.kind}/${name} has /${subresource}`),
        ...fieldsOf(`${names.kind}/${name}`, schema.openAPIV3Schema),
      ]);
  });
}

/** The metrics, and the defaults of the flags. The reference is generated from the registry and from `--help`. */
export function referenceOf(tree: string): string[] {
  const page = read(tree, "docs/reference.md");
  const metrics = [...page.matchAll(/^\| *`(quorate_\w+)` *\| *(\w+) *\|([^|]*)\|/gm)];
  return [
    ...metrics.flatMap(([, name, type, labels = ""]) => [
      `${name} is a ${type}`,
      ...(labels.match(/\w+/g) ?? []).map((label) => `${name} has the label ${label}`),
    ]),
    ...[...page.matchAll(/^ +(--[\w-]+).*\(default: ([^,)]+)/gm)].map(
      ([, flag, usual]) => `${flag} defaults to ${usual}`,
    ),
  ];
}

/** The reasons, condition types, events, labels and annotations that these modules export. */
export async function namesIn(modules: string[]): Promise<string[]> {
  const program = [process.execPath, "--import=tsx", "test/contract/released/exports.ts"];
  return JSON.parse(await run([...program, ...modules], { cwd: ROOT }));
}

/** A file that exports nothing is a program, and importing it would start it. */
export const modulesOf = (tree: string) =>
  readdirSync(join(tree, "src"), { recursive: true, encoding: "utf8" })
    .map((path) => join(tree, "src", path))
    .filter((path) => path.endsWith(".ts") && /^export /m.test(read(path)));
