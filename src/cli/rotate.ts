import { GROUP } from "../api/names.js";
import { Spec } from "../api/spec.js";
import type { KubeObject } from "../kube/kinds.js";
import { onCluster } from "./cluster.js";
import { confirm } from "./confirm.js";
import { findCondition, parseStatus, type Command } from "./context.js";
import { CLUSTER, type Declaration } from "./declaration.js";
import { checkIsRunning, now, request, requestTimeout, WAIT_FLAGS } from "./requests.js";
import { unfinished, type Judge } from "./standing.js";

/** The value of the request that is being carried out. */
export const runningRotation = (cluster: KubeObject): string | undefined => parseStatus(cluster)?.rotation?.running;

/** A restored cluster can have authentication on in etcd, and off in its spec. */
const keptPassword = ({ spec }: KubeObject): string =>
  Spec.safeParse(spec ?? {}).data?.auth.enabled === false
    ? " spec.auth.enabled is false, so any password that root has in etcd stays."
    : "";

const judgeRotation =
  (value: string): Judge =>
  (cluster) => {
    if (parseStatus(cluster)?.rotation?.last === value)
      return {
        result: "Succeeded",
        message: `The credentials of ${cluster.metadata.name} are rotated.${keptPassword(cluster)}`,
      };
    const standing = unfinished(cluster);
    const { status, message } = findCondition(cluster, "CertificatesReady") ?? {};
    const isIdle = findCondition(cluster, "Progressing")?.status !== "True";
    return standing.result === "Running" && isIdle && status === "False" && message
      ? { ...standing, message }
      : standing;
  };

function checkMayRotate(cluster: KubeObject): void {
  checkIsRunning(cluster);
  const names = parseStatus(cluster)?.sites?.map(({ name }) => name) ?? [];
  if (names.length > 1)
    throw new Error(
      `${cluster.metadata.name} has the sites ${names.join(" and ")}, and new credentials would lock one out. ` +
        "Rotate once one of them has left, or has been forgotten.",
    );
}

const rotate: Command = async (context, cluster) => {
  const { name, annotations } = cluster.metadata;
  const timeoutMs = requestTimeout(context);
  const running = runningRotation(cluster);
  if (running !== undefined && running === annotations[`${GROUP}/rotate-credentials`]) {
    checkIsRunning(cluster);
    console.error(`The rotation ${running} is still under way, so no other is requested.`);
    return request(context, cluster, "rotate-credentials", {
      value: running,
      timeoutMs,
      judge: judgeRotation(running),
    });
  }
  const outage = (parseStatus(cluster)?.replicas ?? 3) < 3 ? " With fewer than three voters, each is an outage." : "";
  const before = await confirm(context, cluster, {
    consequence:
      `The CAs, the token key and root's password of ${name} are replaced, unless you provide them yourself.${keptPassword(cluster)}\n` +
      `Members restart one at a time, usually twice.${outage}\n` +
      "Clients that do not load their new certificates from their Secrets in time are locked out.",
    check: checkMayRotate,
  });
  const value = now();
  return request(context, before, "rotate-credentials", { value, timeoutMs, judge: judgeRotation(value) });
};

export const rotateCommand: Declaration = {
  name: "rotate",
  summary: "Replace both CAs, the token key and root's password. It asks first.",
  help: [
    "Afterwards no earlier certificate, token or invitation is accepted. Clients get twice spec.tls.caOverlapSeconds to load their new files. It does not wait for a maintenance window.",
    "It is refused while the cluster has two sites, and after a failover until the old site is forgotten. While an earlier rotation is under way, it requests no other, and --wait waits for that one.",
  ],
  words: [CLUSTER],
  flags: WAIT_FLAGS,
  examples: [
    ["Make old invitations worthless after a move", "rotate main"],
    ["The same in a script", "rotate main --yes --wait"],
  ],
  run: onCluster(rotate),
};
