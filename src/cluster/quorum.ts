import { LABELS } from "../api/names.js";
import type { Answer, EtcdMember } from "../etcd/answers.js";
import { isMemberPeerURL } from "../member/facts/address.js";
import type { Facts } from "./facts.js";
import { storedOrMarkedAdoption } from "./source.js";

/** etcd's view of the cluster, from the responses that carry our cluster ID. */
export interface QuorumView {
  clusterID?: string;
  hasQuorum: boolean;
  /** Without quorum this is only the last known list, and no step may rely on it. */
  etcdMembers: EtcdMember[];
  leaderID?: string;
  /**
   * The key of the probe that stands for the leader: the leader's own, or a follower's if the leader belongs to another
   * owner and does not respond.
   */
  asked?: string;
  /** The members that the leader is connected to, including itself. Undefined if it was not asked. */
  connected?: string[];
}

function memberToAsk(
  facts: ClusterFacts,
  voters: [string, Answer][],
  leader: EtcdMember | undefined,
): string | undefined {
  const isLeaderOurs = facts.pvcs.some(
    ({ name, memberID }) => leader && (name === leader.name || memberID === leader.id),
  );
  return (voters.find(([, answer]) => answer.memberID === leader?.id) ?? (isLeaderOurs ? undefined : voters[0]))?.[0];
}

export function computeQuorumView(facts: ClusterFacts, lastListed: EtcdMember[] = []): QuorumView {
  const all = Object.entries(facts.probes).filter((pair): pair is [string, Answer] => pair[1].kind === "Answer");
  const clusterID = identifyCluster(facts);
  const answers = all
    .filter(([, answer]) => answer.clusterID === clusterID)
    .sort(([, a], [, b]) => b.term - a.term || b.appliedIndex - a.appliedIndex);
  // A hung leader still claims to lead, so only members that just served a linearizable read are trusted.
  const voters = answers.filter(([, answer]) => answer.isLinearizable);
  const etcdMembers =
    [...voters, ...answers].find(([, answer]) => answer.etcdMembers)?.[1].etcdMembers ?? (clusterID ? lastListed : []);
  const leaderID = voters.find(([, answer]) => answer.leaderID)?.[1].leaderID;
  const leader = etcdMembers.find(({ id }) => id === leaderID);
  return { clusterID, hasQuorum: voters.length > 0, etcdMembers, leaderID, asked: memberToAsk(facts, voters, leader) };
}

export const quorumSize = (voters: number): number => Math.floor(voters / 2) + 1;

export type ClusterFacts = Pick<Facts, "cluster" | "storedState" | "pvcs" | "pods" | "probes">;

/** Whether a response comes from the member that was given this name. */
function isFromMember(facts: ClusterFacts, name: string, { memberID, etcdMembers }: Answer): boolean {
  const { cluster, storedState, pvcs, pods } = facts;
  const recorded = pvcs.find((pvc) => pvc.name === name)?.memberID;
  if (recorded) return recorded === memberID;
  const own = etcdMembers?.find(({ id }) => id === memberID);
  if (own?.peerURLs.some((url) => isMemberPeerURL(cluster, name, url))) return true;
  // etcd takes its name from its Pod, whatever data it finds. So the name counts only if no record is left, and the Pod
  // has had a role and still runs. A stopped Pod's IP may already belong to another cluster's Pod of the same name.
  const pod = pods.find((each) => each.name === name);
  const hasServed = pod?.container.runningSince !== undefined && LABELS.role in pod.labels;
  return own?.name === name && hasServed && ![storedState, ...pvcs].some((record) => record?.clusterID);
}

/** The stored state's cluster ID if any member confirms it, and otherwise the ID that most members have. */
export function identifyCluster(facts: ClusterFacts): string | undefined {
  const { storedState, pvcs, pods, probes } = facts;
  const ids = [...new Set([...pvcs, ...pods].map(({ name }) => name))].flatMap((name) => {
    const probe = probes[name];
    if (probe?.kind === "Answer" && isFromMember(facts, name, probe)) return [{ id: probe.clusterID, isLive: true }];
    const id = pvcs.find((pvc) => pvc.name === name)?.clusterID;
    return id ? [{ id, isLive: false }] : [];
  });
  if (ids.length === 0) return storedState?.clusterID ?? storedOrMarkedAdoption(facts)?.clusterID;
  if (ids.some(({ id }) => id === storedState?.clusterID)) return storedState?.clusterID;
  const weight = (wanted: string): number =>
    ids.reduce((sum, { id, isLive }) => sum + (id === wanted ? 1 + Number(isLive) : 0), 0);
  return ids.map(({ id }) => id).sort((a, b) => weight(b) - weight(a))[0];
}
