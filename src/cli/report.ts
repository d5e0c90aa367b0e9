import { BACKUPS, CONTAINER, LABELS } from "../api/names.js";
import { errorMessage } from "../kube/errors.js";
import type { KubeObject } from "../kube/kinds.js";
import type { Command } from "./context.js";

const KINDS = "pods,persistentvolumeclaims,services,poddisruptionbudgets,configmaps,controllerrevisions";
const LOG_LINES = "--tail=300";

/**
 * Removes the values of environment variables, which may be secret, and kubectl's annotation with a copy of the
 * manifest.
 */
function censor(key: string, value: unknown): unknown {
  if (key === "kubectl.kubernetes.io/last-applied-configuration") return undefined;
  if (key !== "env" || !Array.isArray(value)) return value;
  return value.map((variable: object) => ("value" in variable ? { ...variable, value: "(left out)" } : variable));
}

/**
 * Reads no Secret. Anything that cannot be read is replaced by its error, so a report needs no particular permission.
 */
export const report: Command = async ({ kubectl }, cluster) => {
  const { name, namespace } = cluster.metadata;
  const orErrorMessage = <T>(work: Promise<T>): Promise<T | string> => work.catch(errorMessage);
  const lines = async (...args: string[]): Promise<string[]> =>
    (await orErrorMessage(kubectl.run(["logs", ...args]))).trim().split("\n");
  const collectLogs = async (
    pods: KubeObject[] | string,
    read: (pod: KubeObject["metadata"]) => Promise<unknown>,
  ): Promise<unknown> =>
    typeof pods === "string"
      ? pods
      : Object.fromEntries(
          await Promise.all(pods.map(async ({ metadata }) => [metadata.name, await read(metadata)] as const)),
        );
  const isOurs = (object: object): boolean => new RegExp(`"${name}["-]`).test(JSON.stringify(object));

  const selector = `--selector=${LABELS.cluster}=${name}`;
  const [versions, objects, members, operators, backups, events] = await Promise.all([
    orErrorMessage(kubectl.run(["version"])),
    orErrorMessage(kubectl.list(KINDS, selector)),
    orErrorMessage(kubectl.list("pods", selector)),
    orErrorMessage(kubectl.list("pods", "--all-namespaces", "--selector=app.kubernetes.io/name=quorate")),
    orErrorMessage(kubectl.list(BACKUPS).then((all) => all.filter(isOurs))),
    orErrorMessage(kubectl.list("events").then((all) => all.filter(isOurs))),
  ]);
  const memberLogs = await collectLogs(members, async (pod) => ({
    now: await lines(pod.name, `--container=${CONTAINER}`, LOG_LINES),
    before: await lines(pod.name, `--container=${CONTAINER}`, LOG_LINES, "--previous"),
  }));
  const operatorLogs = await collectLogs(operators, async (pod) => {
    const all = await lines(pod.name, `--namespace=${pod.namespace}`, "--tail=5000");
    return all.filter(
      (line) => !line.includes('"cluster":') || line.includes(`"namespace":"${namespace}","cluster":"${name}"`),
    );
  });
  console.log(
    JSON.stringify({ versions, cluster, objects, backups, events, operators, memberLogs, operatorLogs }, censor, 2),
  );
  return 0;
};
