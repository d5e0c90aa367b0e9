import type { V1Service, V1ServicePort } from "@kubernetes/client-node";
import { LABELS, PORTS } from "../../api/names.js";
import type { ServiceSpec } from "../../api/spec.js";
import type { Cluster } from "../facts.js";
import { ownedMetadata, selectorOf } from "./metadata.js";

const port = (name: keyof typeof PORTS): V1ServicePort => ({
  name,
  port: PORTS[name],
  targetPort: name,
  protocol: "TCP",
});

/** A member's address. Unlike a Pod's name under a headless Service, it resolves before the Pod exists. */
export function memberServiceOf(cluster: Cluster, member: string): V1Service {
  return {
    apiVersion: "v1",
    kind: "Service",
    metadata: ownedMetadata(cluster, member, member),
    spec: {
      selector: { ...selectorOf(cluster), [LABELS.member]: member },
      ports: [port("client"), port("peer")],
      publishNotReadyAddresses: true,
    },
  };
}

/** `<cluster>-client`, and those of the spec. */
export function clientServicesOf(cluster: Cluster): V1Service[] {
  const wanted: ServiceSpec[] = [{ name: "client", type: "ClusterIP" }, ...(cluster.spec.services ?? [])];
  return wanted.map(({ name, type, clusterIP, roleSelector, annotations }) => ({
    apiVersion: "v1",
    kind: "Service",
    metadata: { ...ownedMetadata(cluster, `${cluster.name}-${name}`), annotations },
    spec: {
      type,
      clusterIP: clusterIP === "" ? undefined : clusterIP,
      selector: {
        ...selectorOf(cluster),
        [LABELS.serving]: "true",
        ...(roleSelector && { [LABELS.role]: roleSelector }),
      },
      ports: [port("client")],
    },
  }));
}
