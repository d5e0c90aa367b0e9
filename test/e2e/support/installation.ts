import { join } from "node:path";
import { installTools } from "../../../tools/lab/install/tools.js";
import { urlOf } from "../../../tools/lab/network.js";
import { run } from "../../../tools/lab/shell.js";
import { api, kubectl } from "./kube.js";

export const helm = async (...args: string[]) => run([join(await installTools(), "helm"), ...args]);

export async function operatorsIn(namespace: string): Promise<any[]> {
  const { items } = await api.list({ kind: "Pod", namespace }, { labelSelector: "app.kubernetes.io/name=quorate" });
  return items.filter(({ metadata }) => !metadata.deletionTimestamp);
}

export const askOperator = (pod, path: string) =>
  fetch(urlOf(pod.status.podIP, 8080) + path, { signal: AbortSignal.timeout(10_000) });

/** Prometheus' operator is not on the lab, so these kinds get CRDs that take anything. */
export async function defineMonitoringKinds() {
  for (const kind of ["PodMonitor", "PrometheusRule"]) {
    const [plural, group] = [`${kind.toLowerCase()}s`, "monitoring.coreos.com"];
    const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
    await kubectl(["apply", "-f", "-"], {
      apiVersion: "apiextensions.k8s.io/v1",
      kind: "CustomResourceDefinition",
      metadata: { name: `${plural}.${group}` },
      spec: {
        group,
        scope: "Namespaced",
        names: { kind, plural },
        versions: [{ name: "v1", served: true, storage: true, schema }],
      },
    });
    await kubectl(["wait", "--for=condition=Established", `crd/${plural}.${group}`]);
  }
}
