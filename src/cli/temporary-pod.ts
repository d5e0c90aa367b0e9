/**
 * A Pod that ends with this process, however that ends. A signal handler cannot promise that, so two other processes
 * each wait for the end of a pipe that this one keeps open: a `kubectl delete` on this machine, and the Pod's own
 * container, for when the whole machine or CI job goes away.
 */
import { CONTAINER } from "../api/names.js";
import { firstTaken } from "../kube/choices.js";
import type { Kubectl } from "./kubectl.js";

/**
 * The image has no shell. This `put` waits for its value until its input ends, and then fails before it connects,
 * since the lease is no number.
 */
export const UNTIL_DETACHED = {
  command: ["/usr/local/bin/etcdctl", "put", "--lease=none", "unused"],
  stdin: true,
  stdinOnce: true,
};

export interface TemporaryPod {
  name: string;
  /** The first that Kubernetes accepts is created. Its container has the fields of `UNTIL_DETACHED`. */
  manifests: object[];
}

export async function withTemporaryPod<T>(
  kubectl: Kubectl,
  { name, manifests }: TemporaryPod,
  use: (pod: string) => Promise<T>,
): Promise<T> {
  const pod = `pod/${name}`;
  const deletion = ["delete", "--wait=false", "--ignore-not-found"];
  // kubectl acts on a YAML document only at its end. A session of its own keeps the terminal's signals away.
  const deleter = kubectl.standBy([...deletion, "--filename=-"], { detached: true });
  deleter.input.write(`apiVersion: v1\nkind: Pod\nmetadata:\n  name: "${name}"\n`);
  // The creating kubectl shares the pipe, so the deletion cannot come first.
  await firstTaken(manifests, (manifest) => kubectl.create(manifest, deleter.input));
  try {
    await kubectl.run(["wait", "--for=condition=Ready", pod, "--timeout=120s"]);
    // For somebody who may not attach, this fails, and only the deletion ends the Pod.
    kubectl.standBy(["attach", "--stdin", "--quiet", pod, `--container=${CONTAINER}`]);
    return await use(pod);
  } finally {
    await kubectl.run([...deletion, pod]);
    deleter.cancel();
  }
}
