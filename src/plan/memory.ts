import type { LastAction } from "../api/status.js";
import type { PeerTraffic } from "../cluster/peer-traffic.js";
import type { EtcdMember } from "../etcd/answers.js";
import type { CanaryHash } from "../features/rollout/facts.js";
import type { Clocks } from "../member/facts/clocks.js";

export interface Refusal {
  by: "Kubernetes" | "etcd";
  message: string;
  /** The API server found the object itself invalid, so only another spec can help. */
  isInvalid: boolean;
  since: number;
  retryAt: number;
}

export interface DefragmentFailure {
  /** How many tries in a row have failed. */
  count: number;
  at: number;
  message: string;
  /** The size that the member's volume had then. */
  capacity: number;
}

/** What a pass hands to the next. All of it may be lost at any time. */
export interface Memory {
  /** The last pass, unless the cluster was paused, stopped or held by a conflict. */
  lastPass?: { at: number; hadQuorum: boolean };
  etcdMembers: EtcdMember[];
  peerTraffic?: PeerTraffic;
  clocks: Record<string, Clocks>;
  /** By the key of the step. */
  refusals: Record<string, Refusal>;
  /** How often each step was taken since it became due, by its key. */
  tries: Record<string, number>;
  /** The member that was last restarted on its own revision, until it is back. */
  refreshed?: { member: string; podUID?: string };
  wokenAt?: number;
  defragmentedAt: Record<string, number>;
  /** By member, until a defragmentation of it succeeds. */
  defragmentFailures: Record<string, DefragmentFailure | undefined>;
  /** The actions that leave no trace of who took them, by member. */
  lastActions: Record<string, LastAction["name"]>;
  /** The last compaction that quorate asked for. */
  compacted?: { revision: number; at: number };
  canaryHash?: CanaryHash;
  /** When an adopted Service was last pointed at other members. */
  serviceTurnedAt?: number;
}

export const NO_MEMORY: Memory = {
  etcdMembers: [],
  clocks: {},
  refusals: {},
  tries: {},
  defragmentedAt: {},
  defragmentFailures: {},
  lastActions: {},
};
