/**
 * Finds the members that another EtcdCluster (a rival) has added to the source of an adoption. Another operator may
 * manage that EtcdCluster, so only etcd's member list reveals it.
 */
import { PORTS } from "../api/names.js";
import type { StoredState } from "../api/stored-state.js";
import type { EtcdMember } from "../etcd/answers.js";
import type { Cluster } from "./facts.js";
import { activeAdoption } from "./source.js";

const MEMBER_URL = new RegExp(
  `^https?://([a-z][-a-z0-9]*)-\\d+\\.([-a-z0-9]+)\\.svc:(?:${PORTS.client}|${PORTS.peer})$`,
);

export const clusterKey = ({ namespace, name }: Pick<Cluster, "namespace" | "name">): string => `${namespace}/${name}`;

/** The EtcdCluster that would give one of its members this URL. */
function clusterFromURL(url = ""): string | undefined {
  const [, name, namespace] = MEMBER_URL.exec(url) ?? [];
  return name && namespace ? clusterKey({ namespace, name }) : undefined;
}

/**
 * The EtcdCluster that a member's URL points to. The client URL is preferred, because a peer URL may contain an IP
 * address, but a member that has never started has none.
 */
export const apparentCluster = ({ clientURLs = [], peerURLs }: EtcdMember): string | undefined =>
  clusterFromURL(clientURLs[0] ?? peerURLs[0]);

/** A source's URLs can have the same form as quorate's. The source is then taken to be the largest group of members. */
function lookalikeSource(members: EtcdMember[]): (string | undefined)[] {
  const clusters = members.filter(({ name }) => name).map(apparentCluster);
  const size = (key: string | undefined): number => clusters.filter((other) => other === key).length;
  return clusters.includes(undefined) ? [] : clusters.toSorted((a, b) => size(b) - size(a)).slice(0, 1);
}

/** Empty unless an adoption is being checked or is under way. */
export function rivalMembers(
  { cluster, storedState }: { cluster: Cluster; storedState?: StoredState },
  etcdMembers: EtcdMember[],
): EtcdMember[] {
  const adoption = activeAdoption({ storedState });
  const source = storedState?.clusterID ? adoption?.source : cluster.spec.adopt;
  if (!source) return [];
  const others = etcdMembers.filter((member) => apparentCluster(member) !== clusterKey(cluster));
  const sourceClusters = [
    undefined,
    ...source.endpoints.map(clusterFromURL),
    ...(adoption?.clientURLs?.map(clusterFromURL) ?? lookalikeSource(others)),
  ];
  return others.filter((member) => !sourceClusters.includes(apparentCluster(member)));
}
