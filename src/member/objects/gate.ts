/**
 * The gate keeps a joiner's etcd from starting while its Pod gets a node, a volume and the image. It is a mount whose
 * subpath comes from an annotation of the Pod, and the kubelet creates no container while that subpath is empty.
 *
 * One patch opens the gate and sets the initial cluster, and the kubelet reads both from the same copy of the Pod. So
 * etcd cannot start with an older initial cluster, and it needs no other object to restart.
 */
import type { V1EnvVar, V1Volume, V1VolumeMount } from "@kubernetes/client-node";
import { ANNOTATIONS, GATE } from "../../api/names.js";
import type { InitialCluster } from "../../plan/step.js";

interface GateParts {
  env: V1EnvVar[];
  volumeMounts: V1VolumeMount[];
  volumes: V1Volume[];
}

const VOLUME = "quorate-gate";

const PARTS: GateParts = {
  env: [{ name: GATE.variable, valueFrom: { fieldRef: { fieldPath: `metadata.annotations['${ANNOTATIONS.gate}']` } } }],
  volumeMounts: [{ name: VOLUME, mountPath: `/.${VOLUME}`, subPathExpr: `$(${GATE.variable})`, readOnly: true }],
  // Nothing reads this file. An emptyDir would do, but `kubectl drain` refuses to evict a Pod that has one.
  volumes: [{ name: VOLUME, downwardAPI: { items: [{ path: GATE.open, fieldRef: { fieldPath: "metadata.name" } }] } }],
};

/** Only a Pod that is created before its learner has the gate, so the gate is in no template revision. */
export const gateParts = ({ kind }: InitialCluster): GateParts =>
  kind === "Gated" ? PARTS : { env: [], volumeMounts: [], volumes: [] };
