import { KubeConfig } from "@kubernetes/client-node";
import { KubeApi } from "../../../src/kube/api.js";
import { Transport } from "../../../src/kube/transport.js";
import { run } from "../../lab/shell.js";

if (!process.env.QUORATE_LAB && !process.env.QUORATE_USE_KUBECONFIG) {
  throw new Error('These tests never use the current context by themselves: run "npm test".');
}

const config = new KubeConfig();
config.loadFromDefault();

/** For looking. What a user would do goes through kubectl. */
export const api = new KubeApi(new Transport(config));

export const kubectl = (args: string[], input?: object | string) =>
  run(["kubectl", ...args], { input: typeof input === "object" ? JSON.stringify(input) : input });

export async function operatorPod(): Promise<any> {
  const { items } = await api.list({ kind: "Pod", namespace: "quorate-system" });
  return items.find((pod) => !pod.metadata.deletionTimestamp);
}
