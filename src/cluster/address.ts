import { PORTS, serviceHost } from "../api/names.js";
import type { Cluster } from "./facts.js";

export const hasTLS = (cluster: Cluster): boolean => cluster.spec.tls.mode !== "Disabled";
export const schemeOf = (cluster: Cluster): string => (hasTLS(cluster) ? "https" : "http");

function urlOf(cluster: Cluster, service: string, port: number): string {
  return `${schemeOf(cluster)}://${serviceHost(service, cluster.namespace)}:${port}`;
}

export const peerURL = (cluster: Cluster, member: string): string => urlOf(cluster, member, PORTS.peer);
export const clientURL = (cluster: Cluster, service: string): string => urlOf(cluster, service, PORTS.client);
