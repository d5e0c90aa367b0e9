import { Spec, type Template } from "../../src/api/spec.js";
import type { StoredState } from "../../src/api/stored-state.js";
import type { Claim, Cluster, Pod } from "../../src/cluster/facts.js";
import { quorumOf } from "../../src/cluster/quorum.js";
import type { Backup } from "../../src/features/backup/facts.js";
import type { CAKind } from "../../src/features/certificates/facts.js";
import type { ObservedRestore } from "../../src/features/restore/facts.js";
import type { MemberSecret } from "./certificates.js";
import { Membership } from "./membership.js";
import type { RestoreJob } from "./restore.js";
import type { Source } from "./source.js";

export const NODES = ["node-1", "node-2", "node-3", "node-4"];
export const GRACE_MS = 30_000;
export const USERS = { digest: "users", problems: [] };
export const START = Date.parse("2030-01-01T00:00:00Z");

/** What the API server holds. Nothing in it is changed in place, so an old one is a stale cache. */
export interface Stored {
  cluster: Cluster;
  storedState?: StoredState;
  revisions: Record<string, Template>;
  claims: Claim[];
  pods: Pod[];
  services: string[];
  /** How often each CA was replaced. */
  cas: Partial<Record<CAKind, number>>;
  keyring?: MemberSecret["keyring"];
  secrets: Record<string, MemberSecret>;
  /** Which certificate the Secret of `tls.serverSecretName` holds. */
  serverCertificate?: number;
  /** What has lost the labels by which the caches hold it, as `<kind>/<name>`. */
  unlabelled: string[];
  /** Whether a deletion has released the Pods and Services from their owner. */
  hasOrphans: boolean;
  restores: ObservedRestore[];
  /** Those that the cluster's own loop has asked for. */
  backups: Backup[];
}

export interface Volume {
  node: string;
  data?: {
    clusterID?: string;
    memberID: string;
    /** The name of the member that wrote it. */
    madeFor: string;
    index: number;
    isDamaged?: boolean;
    isAltered?: boolean;
    isBloated?: boolean;
    /** Other files fill the volume until a defragmentation has failed on that, and crashed etcd. */
    isCrowded?: boolean;
    isCopy?: boolean;
    /** It has caught up by a snapshot, and serves nobody until it is woken. */
    isAsleep?: boolean;
  };
}

export interface Process {
  memberID: string;
  version: string;
  volume: Volume;
  startedAt: number;
  trusts: string[];
  /** Set if it has loaded other data than its member's. It then takes no part in the cluster. */
  foreign?: { clusterID?: string; memberID: string };
  /** Whether it is of the cluster that a restore has replaced. */
  isReplaced?: boolean;
  upSince?: number;
}

export class Violation extends Error {}

/** Kubernetes, etcd and the volumes, on a virtual clock. Volumes and processes go by the member's name. */
export class World {
  now = START;
  stored: Stored;
  readonly volumes = new Map<string, Volume>();
  readonly processes = new Map<string, Process>();
  /** By the Pod's UID: what it runs, and when the kubelet next tries to start it. */
  readonly runs = new Map<string, { template: Template; tryAt: number; avoids: string[]; peerURL: string }>();
  readonly deadNodes = new Set<string>();
  readonly cutOff = new Set<string>();
  readonly hidden = new Set<string>();
  readonly cordoned = new Set<string>();
  readonly alarms = new Set<string>();
  readonly story: string[] = [];

  /** What Git or a backup of the namespace could put back. */
  readonly past: Stored[] = [];
  /** Whether a ResourceQuota refuses every Pod with the option `large`. */
  hasQuota = false;
  /** Whether no node has room for a new member. */
  isFull = false;
  /** Whether a person or a late call has changed what states are computed from, so that a member can seem to jump. */
  isTamperedWith = false;
  /** Whether other clusters take all the rollouts that may run at once. */
  lacksTurn = false;
  /** By member ID: how long it was down while there was a quorum, since the operator last saw it healthy. */
  readonly downFor = new Map<string, number>();
  /** The UID of the EtcdCluster that a person has deleted along with the data that it ran. */
  condemnedBy?: string;
  /** What is applied once that is gone. */
  nextSpec?: Spec;
  /** The EtcdClusters that have had a quorum, or came when there was no data. */
  readonly owners = new Set(["u"]);

  source?: Source;
  isCutoverAsked = false;
  /** Whether nothing but quorate changes a peer URL, so that the schemes can be checked. */
  isMigrating = false;
  restoreJob?: RestoreJob;
  /** The EtcdRestores whose member has started. */
  readonly restoredBy = new Set<string>();
  clusterID?: string;
  /** The Pod that bootstrapped it. It alone may bootstrap again, with the same token, until anything is written. */
  bootstrapMemberUID?: string;
  leaderID?: string;
  /** The last acknowledged write. */
  index = 0;
  /** The bytes that a compaction would free. */
  history = 0;
  clusterMinor = 0;
  downgrade?: number;
  readonly membership: Membership = new Membership({
    isUp: (id) => this.isUp(id),
    isSteady: (id) => id === this.leaderID || this.now - (this.processOf(id)?.upSince ?? Infinity) >= 5000,
    // etcd's own test is this weak.
    isInSync: (id) => this.membership.etcdMember(id)?.name !== "",
  });
  private made = 0;

  constructor(replicas: number, version: string) {
    const promotion = { delaySeconds: 2, scaleDownDelaySeconds: 2 };
    const repair = { joinTimeoutSeconds: 15, unhealthyTimeoutSeconds: 10 };
    const spec = Spec.parse({
      replicas,
      version,
      repair,
      tls: { caOverlapSeconds: 5 },
      rollout: { progressDeadlineSeconds: 15, canary: { promotion } },
    });
    const cluster = {
      namespace: "ns",
      name: "demo",
      uid: "u",
      generation: 1,
      createdAt: START,
      deleting: false,
      hasFinalizer: false,
    };
    this.stored = {
      cluster: { ...cluster, requests: {}, spec },
      revisions: {},
      claims: [],
      pods: [],
      services: [],
      cas: {},
      secrets: {},
      unlabelled: [],
      hasOrphans: false,
      restores: [],
      backups: [],
    };
  }

  /** Takes on the state of another world. What is stored never changes in place, so it is shared. */
  become(other: World): void {
    const { now, stored, clusterID, bootstrapMemberUID, leaderID, index, clusterMinor, made } = other;
    const { volumes, processes } = structuredClone({ volumes: other.volumes, processes: other.processes });
    const runs = new Map([...other.runs].map(([uid, run]) => [uid, { ...run }]));
    Object.assign(this, { now, stored, clusterID, bootstrapMemberUID, leaderID, index, clusterMinor, made });
    Object.assign(this, { volumes, processes, runs });
    this.membership.become(other.membership);
  }

  uid(): string {
    return `uid-${this.made++}`;
  }

  tell(line: string): void {
    this.story.push(`${((this.now - START) / 1000).toFixed(1).padStart(6)} s  ${line}`);
  }

  require(holds: unknown, invariant: string): void {
    if (!holds) throw new Violation(invariant);
  }

  store(change: Partial<Stored>): void {
    this.stored = { ...this.stored, ...change };
  }

  setCluster(change: Partial<Cluster>): void {
    this.store({ cluster: { ...this.stored.cluster, ...change } });
  }

  pod = (name: string): Pod | undefined => this.stored.pods.find((each) => each.name === name);
  claim = (name: string): Claim | undefined => this.stored.claims.find((each) => each.name === name);

  setPod(name: string, change: Partial<Pod>): void {
    this.store({ pods: this.stored.pods.map((each) => (each.name === name ? { ...each, ...change } : each)) });
  }

  setClaim(name: string, change: Partial<Claim>): void {
    this.store({ claims: this.stored.claims.map((each) => (each.name === name ? { ...each, ...change } : each)) });
  }

  deletePod(name: string): void {
    if (this.pod(name)?.deleteBy === undefined) this.setPod(name, { deleteBy: this.now + GRACE_MS });
  }

  processOf(id: string | undefined): Process | undefined {
    for (const process of this.processes.values()) if (process.memberID === id) return process;
    return undefined;
  }

  isUp(id: string | undefined): boolean {
    return this.processOf(id)?.upSince !== undefined;
  }

  get hasQuorum(): boolean {
    const { voters } = this.membership;
    return voters.filter(({ id }) => this.isUp(id)).length >= quorumOf(voters.length);
  }
}
