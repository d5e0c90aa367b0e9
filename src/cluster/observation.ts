import type { Spec } from "../api/spec.js";
import type { StoredState } from "../api/stored-state.js";
import type { Probe } from "../etcd/answers.js";
import type { Cluster, Job } from "./facts.js";
import type { Member } from "./member.js";
import type { Memory } from "./memory.js";
import type { QuorumView } from "./quorum.js";
import type { Revision } from "./revision.js";
import type { Certificates, Users } from "./security.js";
import type { ObjectChange } from "./step.js";

/** Why nothing at all may be done. */
export interface Conflict {
  /** `Copy`: the volumes are copies of another namespace's. `Mismatch`: the stored state is another cluster's. */
  kind: "Copy" | "Mismatch" | "Unusable";
  message: string;
}

/** All that `plan` and `status` may know. A feature adds what only it needs by augmenting this interface. */
export interface Observation extends QuorumView {
  now: number;
  cluster: Cluster;
  spec: Spec;
  /** The number of voters to aim at. */
  replicas: number;
  /** Whether the spec has passed every check, Kubernetes' dry run included. One that has not takes nothing away. */
  isAccepted: boolean;
  /** Whether Kubernetes has released the cluster's objects from their owner, or is about to. */
  isOrphaned: boolean;
  /** Whether the EtcdCluster is being deleted because its CRD is. Read only while that would delete the data. */
  isUninstalling?: boolean;
  storedState: StoredState;
  /** Whether the stored state was missing, and is rebuilt from the claims. */
  isRebuilt: boolean;
  /** The lowest `n` that no name has had. */
  nextOrdinal: number;
  members: Member[];
  /** From before a recovery, the newest first. */
  retired: Member[];
  /** The claims that EtcdRestores fill while the members still serve. They are no members yet. */
  staged: Member[];
  /** The names of the claims with foreign data whose members have left. */
  kept: string[];
  /** What the source of an adoption has answered, by URL. */
  sourceProbes: [url: string, probe: Probe][];
  /** The Job that puts a snapshot onto the bootstrap member's volume. */
  restoreJob?: Job;
  /** etcd's cluster version, if the leader was asked. */
  clusterMinor?: number;
  revisions: Record<string, Revision>;
  /** What the spec asks for, unless it has problems. */
  desired?: Revision;
  /** The last revision that ran well, and the one that members are being brought to. They are equal at rest. */
  current?: Revision;
  update?: Revision;
  /** Why the spec's template is not acted on. The cluster runs on as it was. */
  problems: string[];
  conflict?: Conflict;
  quotaFollowsVolume: boolean;
  outOfDate: ObjectChange[];
  /** The Secrets that do not yet hold what they should. */
  staleSecrets: { name: string; member?: string }[];
  /** Undefined without TLS. */
  certificates?: Certificates;
  users?: Users;
  hashCheck?: HashCheck;
  /** False while other clusters take all the rollouts that may run at once. */
  mayRollOut: boolean;
  /** Why no rollout may begin yet, whoever's turn it is. */
  rolloutHold?: string;
  pullSecrets?: string;
  memory: Memory;
}

export interface HashCheck {
  revision: number;
  /** The names of the voters, in groups of equal hashes. */
  groups: string[][];
  /** False if a voter or an alarm has changed since, and the next comparison is not in yet. */
  isCurrent: boolean;
}
