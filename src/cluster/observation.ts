import type { Spec } from "../api/spec.js";
import type { StoredState } from "../api/stored-state.js";
import type { Probe } from "../etcd/answers.js";
import type { SourceFacts, WithdrawalFacts } from "../features/adoption/facts.js";
import type { Backup, ShippingFacts } from "../features/backup/facts.js";
import type { CopiedSecret, KeyringFacts } from "../features/certificates/facts.js";
import type { Comparisons } from "../features/maintenance/facts.js";
import type { ObservedRestore } from "../features/restore/facts.js";
import type { Member } from "../member/facts/member.js";
import type { Certificates } from "../member/facts/trust.js";
import type { Memory } from "../plan/memory.js";
import type { FeatureFailures } from "../plan/proposal.js";
import type { ObjectChange } from "../plan/step.js";
import type { Revision } from "../revision/revision.js";
import type { Constraints } from "./constraints.js";
import type { Cluster, Job } from "./facts.js";
import type { Mode } from "./mode.js";
import type { QuorumView } from "./quorum.js";
import type { Users } from "./users.js";

/** Why nothing at all may be done. */
export interface Conflict {
  /** `Copy`: the volumes are copies of another namespace's. `Mismatch`: the stored state is another cluster's. */
  kind: "Copy" | "Mismatch" | "Unusable";
  message: string;
}

/** Everything that `plan` and `status` may know. */
export interface Observation extends QuorumView, FeatureFacts {
  now: number;
  cluster: Cluster;
  spec: Spec;
  mode: Mode;
  constraints: Constraints;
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
  pullSecrets?: string;
  /** The features that could not be observed. */
  failures: FeatureFailures;
  memory: Memory;
}

/** What the features' `observe` functions add. */
interface FeatureFacts {
  // Adoption
  source?: SourceFacts;
  withdrawal?: WithdrawalFacts;

  // Restores
  /** The EtcdRestores that have not ended, the oldest first. Undefined while they cannot be watched. */
  restores?: ObservedRestore[];
  /** The Job that puts a snapshot onto the bootstrap member's volume. */
  restoreJob?: Job;
  /** Whether `spec.version` is known to be only the CRD's default. It is read only before the bootstrap. */
  isVersionUnset?: boolean;

  // Backups
  /** The oldest comes first. */
  backups?: Backup[];
  shipping?: ShippingFacts;
  destinationProblem?: string;
  /** Why no rollout may begin yet, whichever cluster's turn it is. */
  rolloutHold?: string;

  // Rollouts
  /** False while other clusters use up `--max-concurrent-rollouts`. */
  mayRollOut: boolean;

  // Authentication
  users?: Users;

  // Certificates
  /** Undefined without TLS. */
  certificates?: Certificates;
  keyring?: KeyringFacts;
  /** The Secrets whose content is out of date. */
  staleSecrets: { name: string; member?: string; isMissing?: boolean }[];
  /** In the order in which they are deleted. */
  copiedSecrets?: CopiedSecret[];

  // Maintenance
  comparisons?: Comparisons;
  hashCheck?: HashCheck;

  // Placement
  /** How many zones the nodes are in. Undefined if the operator may not read nodes. */
  zoneCount?: number;
}

export interface HashCheck {
  revision: number;
  /** The names of the voters, in groups of equal hashes. */
  groups: string[][];
  /** False if a voter or an alarm has changed since, and the next comparison is not in yet. */
  isCurrent: boolean;
}
