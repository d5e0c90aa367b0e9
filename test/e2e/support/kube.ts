import { KubeApi } from "../../../src/kube/api.js";
import { findLogin } from "../../../src/kube/login.js";
import { Transport } from "../../../src/kube/transport.js";
import { run } from "../../../tools/lab/shell.js";

if (!process.env.QUORATE_LAB && !process.env.QUORATE_USE_KUBECONFIG) {
  throw new Error('These tests never use the current context by themselves: run "npm test".');
}

/** For looking. What a user would do goes through kubectl. */
export const api = new KubeApi(new Transport(findLogin()));

export const kubectl = (args: string[], input?: object | string) =>
  run(["kubectl", ...args], { input: typeof input === "object" ? JSON.stringify(input) : input });

export async function operatorPod(): Promise<any> {
  const { items } = await api.list({ kind: "Pod", namespace: "quorate-system" });
  return items.find((pod) => !pod.metadata.deletionTimestamp);
}
