import { isIPv6 } from "node:net";
import { PORTS, serviceHost } from "../../api/names.js";
import { StoredState } from "../../api/stored-state.js";
import type { Claim, Cluster, Scheme } from "../../cluster/facts.js";
import type { EtcdMember } from "../../etcd/answers.js";

export const hasTLS = (cluster: Cluster): boolean => cluster.spec.tls.mode !== "Disabled";
export const schemeOf = (cluster: Cluster): Scheme => (hasTLS(cluster) ? "https" : "http");

export const peerURL = (cluster: Cluster, member: string, scheme = schemeOf(cluster)): string =>
  `${scheme}://${serviceHost(member, cluster.namespace)}:${PORTS.peer}`;

export const peerURLAt = (ip: string, scheme: Scheme): string =>
  `${scheme}://${isIPv6(ip) ? `[${ip}]` : ip}:${PORTS.peer}`;

export const clientURL = (cluster: Cluster, service: string, scheme = schemeOf(cluster)): string =>
  `${scheme}://${serviceHost(service, cluster.namespace)}:${PORTS.client}`;

/** Whether a peer URL leads to that member's name, by either scheme. */
export const isPeerURLOf = (cluster: Cluster, member: string, url: string): boolean =>
  url === peerURL(cluster, member, "https") || url === peerURL(cluster, member, "http");

type Records = { cluster: Cluster; storedState: StoredState };

export const isEnablingTLS = ({ cluster, storedState }: Records): boolean => hasTLS(cluster) && !storedState.tls;

/** What the peer port of the member's next Pod takes. */
export function peerSchemeOf(
  records: Records,
  { claim, etcdMember }: { claim?: Claim; etcdMember?: EtcdMember },
): Scheme {
  if (!isEnablingTLS(records)) return schemeOf(records.cluster);
  return (claim?.scheme ?? etcdMember?.peerURLs[0])?.startsWith("https") ? "https" : "http";
}
