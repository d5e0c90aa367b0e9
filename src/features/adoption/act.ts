/**
 * Writes to the source's objects and to the EtcdCluster. Each write is conditional on the observed resource version.
 */
import { ADOPTED_BY_LABEL, ORIGINAL_ROUTING_ANNOTATION, OriginalRouting, secretFinalizer } from "../../api/adoption.js";
import { ANNOTATIONS, PORTS, WITHDRAW_FINALIZER } from "../../api/names.js";
import { setFinalizer } from "../../cluster/act.js";
import type { Context } from "../../cluster/context.js";
import { servingSelector } from "../../cluster/objects/service.js";
import { objectRef } from "../../kube/api.js";
import type { Actors } from "../../plan/feature.js";
import type { Memory } from "../../plan/memory.js";
import type { Service } from "./facts.js";
import { serviceClientPorts } from "./source-members.js";

async function reroute(
  { api, observed }: Context,
  { name, resourceVersion, selector }: Service,
  to: Pick<Service, "selector" | "ports">,
  metadata: object,
): Promise<Partial<Memory>> {
  const dropped = Object.fromEntries(Object.keys(selector).map((key) => [key, null]));
  await api.merge(
    { kind: "Service", namespace: observed.cluster.namespace, name },
    { metadata: { ...metadata, resourceVersion }, spec: { selector: { ...dropped, ...to.selector }, ports: to.ports } },
  );
  return { serviceTurnedAt: Date.now() };
}

export const ADOPTION_ACTORS = {
  TurnService(context, { service }) {
    const { observed } = context;
    const forClients = serviceClientPorts(observed, service);
    const ports = service.ports.map((port) =>
      forClients.includes(port) ? { ...port, targetPort: PORTS.client } : port,
    );
    return reroute(
      context,
      service,
      { selector: servingSelector(observed.cluster), ports },
      {
        labels: { [ADOPTED_BY_LABEL]: observed.cluster.name },
        annotations: { [ORIGINAL_ROUTING_ANNOTATION]: JSON.stringify(OriginalRouting.parse(service)) },
        // Deleting another operator's resource would otherwise delete the Service too.
        ownerReferences: null,
      },
    );
  },
  RestoreService(context, { service, original }) {
    const ports = service.ports.map((port) => ({ ...port, ...original.ports.find((each) => each.port === port.port) }));
    return reroute(
      context,
      service,
      { selector: original.selector, ports },
      {
        labels: { [ADOPTED_BY_LABEL]: null },
        annotations: { [ORIGINAL_ROUTING_ANNOTATION]: null },
      },
    );
  },
  async StopSourceMember({ api, observed }, { replicas }) {
    const { name, resourceVersion = "" } = observed.source?.statefulSet ?? {};
    if (name)
      await api.scale({ kind: "StatefulSet", namespace: observed.cluster.namespace, name }, resourceVersion, replicas);
  },
  async MarkAdoption({ api, objects: { cluster } }, { marker, hasFinalizer }) {
    const others = cluster.metadata.finalizers.filter((name) => name !== WITHDRAW_FINALIZER);
    await api.merge(objectRef("EtcdCluster", cluster), {
      metadata: {
        resourceVersion: cluster.metadata.resourceVersion,
        annotations: { [ANNOTATIONS.adoption]: marker ? JSON.stringify(marker) : null },
        finalizers: hasFinalizer ? [...others, WITHDRAW_FINALIZER] : others,
      },
    });
  },
  async SetSecretFinalizer({ api, observed: { cluster } }, { name, isPresent }) {
    const secret = await api.get({ kind: "Secret", namespace: cluster.namespace, name });
    if (secret) await setFinalizer(api, "Secret", secret, { name: secretFinalizer(cluster.name), isPresent });
  },
} satisfies Partial<Actors>;
