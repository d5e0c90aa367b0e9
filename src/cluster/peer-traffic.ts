import type { Facts } from "./facts.js";

/** How many bytes the leader has received from each peer, and since when that count is unchanged. */
export interface PeerTraffic {
  leader: string;
  peers: Record<string, { bytes: number; since: number }>;
}

const MIN_SILENCE_MS = 1500;

export function trackPeerTraffic(
  { leaderReport: report, now }: Facts,
  last: PeerTraffic | undefined,
): PeerTraffic | undefined {
  if (!report?.isLeader) return undefined;
  const earlier = last?.leader === report.memberID ? last.peers : {};
  const peers = report.active.map((id) => {
    const bytes = report.receivedBytes[id] ?? 0;
    return [id, earlier[id]?.bytes === bytes ? earlier[id] : { bytes, since: now }] as const;
  });
  return { leader: report.memberID, peers: Object.fromEntries(peers) };
}

/**
 * The members that the leader is connected to, if it was asked. From 3.6 on, etcd reports a hung or partitioned peer as
 * "active" for minutes. Every live peer responds to each heartbeat, so a peer whose byte count stops growing is treated
 * as disconnected.
 */
export function connectedMemberIDs(
  { leaderReport: report, now, revisions }: Facts,
  peerTraffic: PeerTraffic | undefined,
): string[] | undefined {
  if (!report) return undefined;
  const heartbeats = Object.values(revisions).map(({ options }) => Number(options["heartbeat-interval"]) || 0);
  const maxSilence = Math.max(MIN_SILENCE_MS, 3 * Math.max(...heartbeats));
  return [report.memberID, ...report.active.filter((id) => now - (peerTraffic?.peers[id]?.since ?? now) < maxSilence)];
}
