/** Reads the source's StatefulSet and Service. They lack quorate's labels, so they are not cached. */
import { z } from "zod";
import { ORIGINAL_ROUTING_ANNOTATION, OriginalRouting, type Source } from "../../api/adoption.js";
import { parseJSON } from "../../api/json.js";
import { memberName, serviceHost } from "../../api/names.js";
import type { Context } from "../../cluster/context.js";
import { resolveURL } from "../../cluster/observe/source.js";
import { clusterKey } from "../../cluster/rivals.js";
import { activeAdoption } from "../../cluster/source.js";
import { KubeError } from "../../kube/errors.js";
import type { KubeObject } from "../../kube/kinds.js";
import type { Backend, Service, SourceFacts, StatefulSet } from "./facts.js";
import { identifyBackend, identifyPods } from "./identify.js";
import { findAutoTLS, inspectSource } from "./inspect.js";
import {
  serviceClientPorts,
  hasNoData,
  isSwitched,
  listedSourceMembers,
  memberClientURLs,
  statefulSetOrdinal,
  sourceQuorumAnswer,
} from "./source-members.js";

const StatefulSetContent = z.object({
  spec: z.object({
    replicas: z.int(),
    ordinals: z.object({ start: z.int().default(0) }).prefault({}),
    persistentVolumeClaimRetentionPolicy: z.object({ whenScaled: z.string().optional() }).optional(),
  }),
});

const ServiceContent = z.object({
  spec: z.object({
    type: z.string(),
    selector: z.record(z.string(), z.string()).default({}),
    ports: z.array(z.looseObject({ port: z.int(), targetPort: z.union([z.int(), z.string()]).optional() })).default([]),
  }),
});

const Running = z.object({ status: z.object({ clusterID: z.string() }) });

/** More Pods than any etcd cluster has. */
const MAX_PODS = 32;

async function readStatefulSet(context: Context, name: string): Promise<StatefulSet | undefined> {
  const { api, observed } = context;
  const { namespace } = observed.cluster;
  const object = await api.get({ kind: "StatefulSet", namespace, name });
  if (!object) return undefined;
  const { replicas, ordinals, persistentVolumeClaimRetentionPolicy } = StatefulSetContent.parse(object).spec;
  const wanted = Array.from({ length: Math.min(replicas, MAX_PODS) }, (_, i) => ordinals.start + i);
  const memberOrdinals = listedSourceMembers(observed).flatMap((member) => statefulSetOrdinal(name, member) ?? []);
  const found = [...new Set([...wanted, ...memberOrdinals])].map(async (ordinal) => {
    const pod = await api.get({ kind: "Pod", namespace, name: memberName(name, ordinal) });
    return pod && !pod.metadata.deletionTimestamp ? [{ ordinal, pod }] : [];
  });
  const pods = (await Promise.all(found)).flat();
  return {
    name,
    resourceVersion: object.metadata.resourceVersion,
    replicas,
    start: ordinals.start,
    deletesPVCs: persistentVolumeClaimRetentionPolicy?.whenScaled === "Delete",
    running: pods.map(({ ordinal }) => ordinal),
    backends: await identifyPods(
      context,
      pods.map(({ pod }) => pod),
    ),
  };
}

async function serviceBackends(context: Context, object: KubeObject): Promise<Backend[]> {
  const { api, observed } = context;
  const { name, namespace, uid } = object.metadata;
  const { spec } = ServiceContent.parse(object);
  if (isSwitched(observed, spec) || spec.type === "ExternalName") return [];
  const labelSelector = Object.entries(spec.selector)
    .map(([key, value]) => `${key}=${value}`)
    .join();
  if (labelSelector) {
    const { items } = await api.list({ kind: "Pod", namespace }, { labelSelector });
    return identifyPods(context, items.slice(0, MAX_PODS));
  }
  const ports = serviceClientPorts(observed, spec).map(({ port }) => port);
  const identity = await identifyBackend(context, uid, serviceHost(name, namespace), ports);
  return [{ name: "its address", isReady: true, identity }];
}

async function readService(context: Context, name: string): Promise<Service | undefined> {
  const object = await context.api.get({ kind: "Service", namespace: context.observed.cluster.namespace, name });
  return (
    object && {
      name,
      resourceVersion: object.metadata.resourceVersion,
      ...ServiceContent.parse(object).spec,
      backends: await serviceBackends(context, object),
      original: parseJSON(object.metadata.annotations[ORIGINAL_ROUTING_ANNOTATION], OriginalRouting),
    }
  );
}

async function readSourceObjects(
  context: Context,
  { statefulSetName, serviceName, secretName }: Source,
): Promise<SourceFacts> {
  const missing: string[] = [];
  const read = async <T>(
    field: keyof Source,
    name: string | undefined,
    get: (name: string) => Promise<T>,
  ): Promise<T | undefined> => {
    try {
      const found = name === undefined ? undefined : await get(name);
      if (name && !found) missing.push(`${name} of spec.adopt.${field} does not exist in this namespace`);
      return found;
    } catch (error) {
      if (!(error instanceof KubeError)) throw error;
      return void missing.push(`${name} of spec.adopt.${field} cannot be read: ${error.message}`);
    }
  };
  const { details, observed } = context;
  await read("secretName", secretName, async (name) => (await details.secret(observed.cluster.namespace, name)).secret);
  return {
    statefulSet: await read("statefulSetName", statefulSetName, (name) => readStatefulSet(context, name)),
    service: await read("serviceName", serviceName, (name) => readService(context, name)),
    missing,
  };
}

/** The namespace of the Service that a URL names. Undefined for any other host. */
async function namespaceFromURL(url: string, own: string): Promise<string | undefined> {
  const host = URL.canParse(url) ? (await resolveURL(url, own)).ip : "";
  return /\.([^.]+)\.svc(\.|$)/.exec(host)?.[1];
}

async function locateSource({ observed }: Context, { endpoints }: Source): Promise<Partial<SourceFacts>> {
  const { namespace } = observed.cluster;
  const namespacesFromURLs = (urls: string[]): Promise<(string | undefined)[]> =>
    Promise.all(urls.map((url) => namespaceFromURL(url, namespace)));
  const [memberNamespaces, endpointNamespaces] = await Promise.all([
    namespacesFromURLs(memberClientURLs(observed)),
    namespacesFromURLs(endpoints),
  ]);
  return {
    isInNamespace: memberNamespaces.length > 0 ? memberNamespaces.every((each) => each === namespace) : undefined,
    remoteEndpoint: endpoints.find((_, i) => (endpointNamespaces[i] ?? namespace) !== namespace),
  };
}

function clusterWithID({ store, observed }: Context, clusterID: string): string | undefined {
  const other = store
    .all("EtcdCluster")
    .find(
      (each) =>
        each.metadata.uid !== observed.cluster.uid && Running.safeParse(each).data?.status.clusterID === clusterID,
    );
  return other && clusterKey(other.metadata);
}

export async function observeSource(context: Context): Promise<SourceFacts | undefined> {
  const { observed } = context;
  const source = hasNoData(observed) ? observed.spec.adopt : activeAdoption(observed)?.source;
  if (!source) return undefined;
  const facts = { ...(await readSourceObjects(context, source)), ...(await locateSource(context, source)) };
  if (!hasNoData(observed)) return facts;
  const autoTLS = await findAutoTLS(context, source);
  const answer = sourceQuorumAnswer(observed);
  const takenBy = answer && clusterWithID(context, answer.clusterID);
  return { ...facts, autoTLS, takenBy, ...(answer && !takenBy && (await inspectSource(context, source))) };
}
