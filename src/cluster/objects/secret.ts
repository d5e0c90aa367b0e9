import { clientName, memberSecretName, PORTS, serviceHost, userSecretName } from "../../api/names.js";
import type { User } from "../../api/security.js";
import { clientURL, hasTLS } from "../address.js";
import type { Cluster } from "../facts.js";
import { clientServicesOf } from "./service.js";

export const KEYRING_KEY = "keyring.json";

/** The keys of a Secret under which the certificates of each kind of CA stand. */
export const KEYS = {
  client: { ca: "ca.crt", certificate: "tls.crt", key: "tls.key" },
  peer: { ca: "peer-ca.crt", certificate: "peer.crt", key: "peer.key" },
};

/** A certificate and its key. */
export interface LeafOrder {
  ca: keyof typeof KEYS;
  commonName: string;
  /** Host names and addresses. With none it is for a client alone. */
  hosts: string[];
}

/** What a Secret is to hold. Keys and passwords are made when it is written. */
export interface SecretOrder {
  name: string;
  member?: string;
  user?: string;
  leaves: LeafOrder[];
  texts: Record<string, string>;
  /** With no Secret to take it from, it is generated. */
  password?: { from?: string };
}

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
  const hosts = [...own, ...shared, "localhost", "127.0.0.1", "::1", ...(cluster.spec.tls.extraSANs ?? [])];
  const leaves: LeafOrder[] = [
    { ca: "client", commonName: member, hosts: [...new Set(hosts)] },
    { ca: "peer", commonName: member, hosts: own },
  ];
  return { name: memberSecretName(member), member, leaves, texts: {} };
}

function addressOf(cluster: Cluster): SecretOrder["texts"] {
  const name = clientName(cluster.name);
  return { endpoint: clientURL(cluster, name), host: serviceHost(name, cluster.namespace), port: String(PORTS.client) };
}

/** The common name is the user. etcd's HTTP gateway refuses a certificate that has one, so a password user's has none. */
function userOrder(cluster: Cluster, { name, method, passwordSecretName }: User): SecretOrder {
  const hasPassword = method === "Password";
  return {
    name: userSecretName(cluster.name, name),
    user: name,
    leaves: [{ ca: "client", commonName: hasPassword ? "" : name, hosts: [] }],
    texts: { ...addressOf(cluster), username: name },
    password: hasPassword ? { from: passwordSecretName ?? undefined } : undefined,
  };
}

/** Only root may change the membership. */
function clientOrder(cluster: Cluster): SecretOrder {
  const order = { name: clientName(cluster.name), leaves: [], texts: addressOf(cluster) };
  if (!hasTLS(cluster)) return order;
  const login = cluster.spec.auth.enabled && { texts: { ...order.texts, username: "root" }, password: {} };
  return { ...order, leaves: [{ ca: "client", commonName: "root", hosts: [] }], ...login };
}

/** The Secrets that clients and members use. */
export function secretOrdersOf(cluster: Cluster, members: string[], domain: string): SecretOrder[] {
  if (!hasTLS(cluster)) return [clientOrder(cluster)];
  const { enabled, users = [] } = cluster.spec.auth;
  return [
    clientOrder(cluster),
    ...members.map((member) => memberOrder(cluster, member, domain)),
    ...(enabled ? users : []).map((user) => userOrder(cluster, user)),
  ];
}

export const TOKEN_KEY = "token.key";
