/** Admission webhooks that refuse, hang or rewrite. */
import { KubeError } from "../../../src/kube/errors.js";
import { PVCS } from "../kubernetes/objects.js";
import { mergePatch } from "../kubernetes/patch.js";
import { TRIAL_POD } from "../kubernetes/trials.js";
import { isMemberName, viewPod } from "../kubernetes/views.js";
import type { Verb, Webhook } from "../kubernetes/writes.js";
import type { World } from "../world.js";

/** The default timeout of a webhook. */
export const HANG_MS = 10_000;

/** Without a message it is down, and its `failurePolicy` is `Fail`. */
export function refusing(resource: string, verbs: Verb[], message?: string): Webhook {
  const admit = (): never => {
    throw message
      ? new KubeError(403, "Forbidden", message)
      : new KubeError(500, "InternalError", "failed calling webhook");
  };
  return { resource, verbs, admit };
}

/** After its timeout, the API server refuses the write or lets it through. */
export const hanging = (resource: string, verbs: Verb[], failurePolicy: "Fail" | "Ignore"): Webhook => ({
  ...(failurePolicy === "Fail" ? refusing(resource, verbs) : { resource, verbs, admit: (object) => object }),
  hangsMs: HANG_MS,
});

export const rewritingLabel = (resource: string, label: string): Webhook => ({
  resource,
  verbs: ["create", "update"],
  admit: (object) => mergePatch(object, { metadata: { labels: { [label]: "rewritten" } } }),
});

/** As a registry mirror's does. The kubelet restarts a container whose image has changed. */
export const rewritingImages: Webhook = {
  resource: "pods",
  verbs: ["create", "update"],
  admit(pod) {
    if (!isMemberName(pod.metadata.name) || viewPod(pod).image.startsWith("mirror/")) return pod;
    const [etcd, ...others] = (pod.spec as { containers: { image: string }[] }).containers;
    return mergePatch(pod, { spec: { containers: [{ ...etcd, image: `mirror/${etcd?.image}` }, ...others] } });
  },
};

/** As an API server does that is too old for the field. */
export const droppingAttributesClass: Webhook = {
  resource: PVCS,
  verbs: ["create", "update"],
  admit: (pvc) => mergePatch(pvc, { spec: { volumeAttributesClassName: null } }),
};

export const quotaOnLargePods: Webhook = {
  resource: "pods",
  verbs: ["create"],
  admit(pod) {
    if (!("large" in viewPod(pod).flags)) return pod;
    throw new KubeError(403, "Forbidden", "exceeded quota: q, used: limits.memory=2Gi, limited: limits.memory=1Gi");
  },
};

/** A trial asks for little, so the rollout begins, and then cannot restart a member. */
export const quotaOnLargeMembers: Webhook = {
  ...quotaOnLargePods,
  admit: (pod) => (pod.metadata.name === TRIAL_POD ? pod : quotaOnLargePods.admit(pod)),
};

/** Installs a webhook, or removes the one that is installed. `what` is the sentence that tells of it. */
export function toggleWebhook({ webhooks }: World, what: string, webhook: Webhook): string {
  if (webhooks.delete(what)) return `it is over that ${what}`;
  webhooks.set(what, webhook);
  return what;
}
