import { caName, clientName, memberSecretName, peerCAName, PORTS, serviceHost } from "../api/names.js";
import { clientURL, hasTLS } from "../model/address.js";
import type { Cluster } from "../model/facts.js";
import { clientServicesOf } from "./service.js";

/** A certificate and its key, to be signed by the CA in the Secret `issuer`. */
export interface LeafOrder {
  issuer: string;
  commonName: string;
  /** Host names and addresses. With none it is for a client alone. */
  hosts: string[];
  keys: { ca: string; certificate: string; key: string };
}

/** What a Secret is to hold. The keys themselves are made when it is written. */
export interface SecretOrder {
  name: string;
  member?: string;
  isAuthority?: boolean;
  leaves: LeafOrder[];
  texts: Record<string, string>;
}

export const TLS_KEYS = { ca: "ca.crt", certificate: "tls.crt", key: "tls.key" };
export const PEER_KEYS = { ca: "peer-ca.crt", certificate: "peer.crt", key: "peer.key" };

function namesOf(service: string, namespace: string, domain: string): string[] {
  const host = serviceHost(service, namespace);
  return [service, `${service}.${namespace}`, host, `${host}.${domain}`];
}

function memberOrder(cluster: Cluster, member: string, domain: string): SecretOrder {
  const own = namesOf(member, cluster.namespace, domain);
  const shared = clientServicesOf(cluster).flatMap(({ metadata, spec }) => [
    ...namesOf(metadata?.name ?? "", cluster.namespace, domain),
    ...(spec?.clusterIP && spec.clusterIP !== "None" ? [spec.clusterIP] : []),
  ]);
  const hosts = [...own, ...shared, "localhost", "127.0.0.1", "::1"];
  const leaves = [
    { issuer: caName(cluster.name), commonName: member, hosts, keys: TLS_KEYS },
    { issuer: peerCAName(cluster.name), commonName: member, hosts: own, keys: PEER_KEYS },
  ];
  return { name: memberSecretName(member), member, leaves, texts: {} };
}

/** The Secrets of a cluster, each after those that sign it. */
export function secretOrdersOf(cluster: Cluster, members: string[], domain: string): SecretOrder[] {
  const name = clientName(cluster.name);
  const texts = {
    endpoint: clientURL(cluster, name),
    host: serviceHost(name, cluster.namespace),
    port: String(PORTS.client),
  };
  if (!hasTLS(cluster)) return [{ name, leaves: [], texts }];
  // Once etcd's authentication is on, the common name is the user, and only root may change the membership.
  const root = { issuer: caName(cluster.name), commonName: "root", hosts: [], keys: TLS_KEYS };
  return [
    ...[caName, peerCAName].map((nameOf) => ({ name: nameOf(cluster.name), isAuthority: true, leaves: [], texts: {} })),
    { name, leaves: [root], texts },
    ...members.map((member) => memberOrder(cluster, member, domain)),
  ];
}
