/** A stand-in for a service mesh with a classic sidecar. */
import { setTimeout as pause } from "node:timers/promises";
import { drop, processOf, type Undo } from "../../../tools/lab/faults.js";
import { PAUSE_IMAGE } from "../../../tools/lab/images/catalog.js";
import { api } from "./kube.js";
import { CONFINED } from "./obstacles.js";
import type { Scenario } from "./scenario.js";
import { patched } from "./admission.js";
import { installPodWebhook } from "./webhook.js";

const [INIT, PROXY] = ["mesh-init", "mesh-proxy"];

/** It runs until it gets that signal. */
const container = (name: string, signal: string) => ({
  name,
  image: PAUSE_IMAGE,
  command: ["sh", "-c", `trap "exit 0" ${signal}; sleep 86400 & wait`, name],
  securityContext: CONFINED,
});

const inject = ({ spec }) =>
  patched([
    { op: "add", path: "/spec/initContainers", value: [container(INIT, "USR1 TERM"), ...(spec.initContainers ?? [])] },
    { op: "add", path: "/spec/containers/-", value: container(PROXY, "TERM") },
  ]);

const runs = (statuses: any[] = [], name: string) => statuses.some((each) => each.name === name && each.state.running);

/**
 * From now on, each new Pod of the namespace has only loopback until an injected ordinary container runs. That container
 * never exits by itself. The test sets the rules from outside, since `restricted` Pods cannot.
 */
export async function injectMesh(s: Scenario) {
  const cutOff = new Map<string, Undo>();
  async function tend(pod) {
    const { uid } = pod.metadata;
    if (runs(pod.status?.containerStatuses, PROXY)) {
      await cutOff.get(uid)?.();
      cutOff.delete(uid);
    } else if (runs(pod.status?.initContainerStatuses, INIT)) {
      const init = await processOf(pod, INIT);
      if (!cutOff.has(uid)) cutOff.set(uid, await drop(pod, "output", 'oifname != "lo"'));
      process.kill(init, "SIGUSR1");
    }
  }
  let isOver = false;
  s.finally(() => (isOver = true));
  void (async () => {
    for (; !isOver; await pause(300)) {
      const pods = await api.list({ kind: "Pod", namespace: s.namespace }, {}).catch(() => undefined);
      // A Pod can end at any moment, and is looked at again if it has not.
      await Promise.allSettled(pods?.items.map(tend) ?? []);
    }
  })();
  await installPodWebhook(s, inject, PROXY);
}
