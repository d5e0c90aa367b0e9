/**
 * A Pod that is deleted when this process exits, however it exits. A signal handler cannot guarantee that. So two other
 * processes each wait for a pipe from this process to close: a `kubectl delete` on this machine, and the Pod's own
 * container, in case the whole machine or CI job disappears.
 */
import { CONTAINER } from "../api/names.js";
import { firstAccepted } from "../kube/choices.js";
import type { Kubectl } from "./kubectl.js";

/**
 * The image has no shell. This `put` waits for its value until its input closes. It then fails before it connects,
 * because the lease is not a number.
 */
export const UNTIL_DETACHED = {
  command: ["/usr/local/bin/etcdctl", "put", "--lease=none", "unused"],
  stdin: true,
  stdinOnce: true,
};

export interface TemporaryPod {
  name: string;
  /** The first manifest that Kubernetes accepts is created. Its container has the fields of `UNTIL_DETACHED`. */
  manifests: object[];
}

export async function withTemporaryPod<T>(
  kubectl: Kubectl,
  { name, manifests }: TemporaryPod,
  use: (pod: string) => Promise<T>,
): Promise<T> {
  const pod = `pod/${name}`;
  const deletion = ["delete", "--wait=false", "--ignore-not-found"];
  // kubectl acts on a YAML document only once its input closes. A separate session shields it from the terminal's
  // signals.
  const deleter = kubectl.standBy([...deletion, "--filename=-"], { detached: true });
  deleter.input.write(`apiVersion: v1\nkind: Pod\nmetadata:\n  name: "${name}"\n`);
  // The kubectl that creates the Pod shares the pipe, so the deletion cannot run first.
  await firstAccepted(manifests, (manifest) => kubectl.create(manifest, deleter.input));
  try {
    await kubectl.run(["wait", "--for=condition=Ready", pod, "--timeout=120s"]);
    // If this user may not attach, this fails, and only the deletion ends the Pod.
    kubectl.standBy(["attach", "--stdin", "--quiet", pod, `--container=${CONTAINER}`]);
    return await use(pod);
  } finally {
    await kubectl.run([...deletion, pod]);
    deleter.cancel();
  }
}
