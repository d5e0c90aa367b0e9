import type { KubeObject } from "../kube/kinds.js";
import { CLUSTERS, type Context } from "./context.js";
import { painterFor, screenOf } from "./screen.js";

const CLEAR = "\x1b[H\x1b[2J";

const summaryOf = ({ metadata: { namespace, name, generation }, status }: KubeObject): object => ({
  namespace,
  name,
  generation,
  status,
});
const keyOf = ({ metadata }: KubeObject): string => `${metadata.namespace}/${metadata.name}`;

export async function status({ kubectl, flags, isJSON }: Context, name?: string): Promise<number> {
  const { isTTY } = process.stdout;
  const paint = painterFor(isTTY && !process.env.NO_COLOR && process.env.TERM !== "dumb");
  const scope = [
    ...(flags.includes("all-namespaces") ? ["--all-namespaces"] : []),
    ...(name ? [`--field-selector=metadata.name=${name}`] : []),
  ];
  const clusters = await kubectl.list(CLUSTERS, ...scope);
  const where = flags.includes("all-namespaces") ? "any namespace" : "this namespace";
  if (name && clusters.length === 0) throw new Error(`There is no EtcdCluster ${name} in ${where}.`);
  if (!flags.includes("watch")) {
    const text =
      clusters.map((cluster) => screenOf(cluster, paint)).join("\n\n") || `There is no EtcdCluster in ${where}.`;
    console.log(isJSON ? JSON.stringify({ items: clusters.map(summaryOf) }, undefined, 2) : text);
    return 0;
  }
  // A terminal is drawn anew. Anything else gets each change once, as it comes.
  const screens = new Map<string, string>();
  for await (const { object, isDeleted } of kubectl.watch(CLUSTERS, ...scope)) {
    const text = isDeleted ? `${keyOf(object)} is deleted.` : screenOf(object, paint);
    const screen = isJSON ? JSON.stringify({ ...summaryOf(object), isDeleted }) : text;
    if (screens.get(keyOf(object)) === screen) continue;
    screens.set(keyOf(object), screen);
    if (isJSON) console.log(screen);
    else console.log(isTTY ? CLEAR + [...screens.values()].join("\n\n") : `--- ${new Date().toISOString()}\n${screen}`);
  }
  return 0;
}
