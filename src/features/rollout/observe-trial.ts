/** Reads what became of the Pod of a trial. It is read from the API server, and only while it may exist. */
import { z } from "zod";
import { ANNOTATIONS, CONTAINER, LABELS } from "../../api/names.js";
import type { Context } from "../../cluster/context.js";
import type { Exit, Pod } from "../../cluster/facts.js";
import type { Observation } from "../../cluster/observation.js";
import { PodContent, readPod } from "../../cluster/observe/pod.js";
import type { KubeObject } from "../../kube/kinds.js";
import { named } from "../../kube/store.js";
import { outOfMemory, sidecarFailure } from "../../member/facts/diagnosis.js";
import { trialPodName, type TrialPod } from "./facts.js";
import { withoutSecrets } from "./redact.js";
import { TRIAL_SECONDS } from "./trial-pod.js";

/** A failed Pod is replaced at this age, since the kubelet's own back-off grows to five minutes. */
const RETRY_MS = 20_000;
/** The scheduler may refuse a Pod once, while the previous one still takes its room. */
const SCHEDULING_MS = 5000;
/** A start that takes longer is reported, and still awaited. */
const SLOW_MS = 120_000;
const KILLED_CODES = [137, 143];

const isEtcdReady = (object: KubeObject): boolean =>
  PodContent.parse(object).status.containerStatuses.some(({ name, ready }) => name === CONTAINER && ready);

/** Undefined if something else than the settings has ended etcd. */
function refusalMessage(pod: Pod, { code, reason, message }: Exit): string | undefined {
  if (reason === "OOMKilled") return outOfMemory(pod.memoryLimit);
  if (pod.disruption || pod.deleteBy || KILLED_CODES.includes(code)) return undefined;
  return message || `it exited with code ${code}`;
}

/** An injected container that fails is not the fault of the settings. */
function initFailure({ spec }: Observation, pod: Pod): string | undefined {
  const { name, exit } = pod.otherContainer ?? {};
  const isOwn = spec.podTemplate?.spec?.initContainers?.some((each) => each.name === name);
  return isOwn && exit && pod.ended && !KILLED_CODES.includes(exit.code)
    ? sidecarFailure({ ...pod, ended: false })?.message
    : undefined;
}

/** What the kubelet says of a Pod that it cannot start, or has ended. */
function failure(pod: Pod): string | undefined {
  const { waiting } = pod.container;
  if (waiting?.message) return `the kubelet says: ${waiting.message}`;
  if (pod.disruption) return `it was stopped: ${pod.disruption}`;
  return sidecarFailure({ ...pod, ended: false })?.message ?? (pod.ended ? "it has ended without a result" : undefined);
}

const Volume = z.object({ name: z.string(), secret: z.object({ secretName: z.string() }).optional() });
const Volumes = z.object({ spec: z.object({ volumes: z.array(Volume).default([]) }) });

/** The member whose certificates the Pod borrows may leave before the kubelet has mounted them. */
function hasLostCertificates({ objects }: Context, object: KubeObject, { container }: Pod): boolean {
  const { secret } = Volumes.parse(object).spec.volumes.find(({ name }) => name === "tls") ?? {};
  return secret !== undefined && !container.runningSince && !named(objects.Secret, secret.secretName);
}

function obstacle(pod: Pod, age: number): string | undefined {
  if (pod.unschedulable && age > SCHEDULING_MS) return `the scheduler says: ${pod.unschedulable}`;
  if (pod.event?.reason.startsWith("Failed")) return `the kubelet says: ${pod.event.message}`;
  return age > SLOW_MS ? `etcd has not become ready within ${SLOW_MS / 1000} s` : undefined;
}

export async function observeTrialPod(context: Context): Promise<TrialPod | undefined> {
  const { cluster, storedState, now } = context.observed;
  if (!storedState.hasTrialPod) return undefined;
  const object = await context.api.get({ kind: "Pod", namespace: cluster.namespace, name: trialPodName(cluster.name) });
  if (object?.metadata.labels[LABELS.jobOf] !== cluster.name) return undefined;
  const pod = await context.details.withPodDetails(cluster.namespace, readPod(object));
  const base = { uid: pod.uid, inputs: pod.annotations[ANNOTATIONS.source] ?? "", isSpent: false };
  if (isEtcdReady(object)) return { ...base, finding: { result: "Passed" } };
  const refusal = pod.container.exit ? refusalMessage(pod, pod.container.exit) : initFailure(context.observed, pod);
  if (refusal)
    return { ...base, finding: { result: "Refused", message: await withoutSecrets(context, object, refusal) } };
  if (pod.deleteBy) return { ...base, isSpent: true };
  const age = now - pod.createdAt;
  if (hasLostCertificates(context, object, pod)) return { ...base, isSpent: age > RETRY_MS };
  const failed = failure(pod);
  const message = failed ?? obstacle(pod, age);
  const isSpent = age > (failed ? RETRY_MS : TRIAL_SECONDS * 1000);
  return { ...base, isSpent, finding: message ? { result: "Blocked", message } : undefined };
}
