/** Keeps the stored state ahead of the acts that depend on it. */
import type { StoredState } from "../api/stored-state.js";
import { minorOf } from "../api/version.js";
import { hasTLS } from "../member/facts/address.js";
import type { StateChange, StateRule } from "../plan/intent.js";
import type { Observation } from "./observation.js";
import type { Revision } from "../revision/revision.js";

const store: StateRule = ({ isRebuilt }) => (isRebuilt ? { change: {} } : undefined);

/** A name is spent before anything that bears it is deleted. */
const spendNames: StateRule = ({ storedState, nextOrdinal }) =>
  storedState.next < nextOrdinal ? { change: { next: nextOrdinal } } : undefined;

const noteBootstrap: StateRule = ({ storedState, clusterID, members }) => {
  if (storedState.clusterID || !clusterID) return undefined;
  const restored = storedState.restored ?? (members.some(({ claim }) => claim?.restore === "Done") || undefined);
  return { change: { clusterID, restored, good: members.find(({ revision }) => revision)?.revision?.name } };
};

/** A recovery starts on what ran before. Only a change made since is taken up at once, and never another minor. */
const isHeldByRecovery = ({ recovery }: StoredState, current: Revision, desired: Revision): boolean =>
  recovery !== undefined &&
  (recovery.wanted === desired.name || minorOf(current.template.version) !== minorOf(desired.template.version));

/** Until the cluster is bootstrapped there is nothing to roll out, or back to. */
const followSpec: StateRule = ({ storedState, desired, current, revisions, cluster }) => {
  if ((storedState.clusterID && current) || !desired || !(desired.name in revisions)) return undefined;
  if (current && isHeldByRecovery(storedState, current, desired)) return undefined;
  const tls = storedState.clusterID ? storedState.tls : hasTLS(cluster);
  const change = { good: desired.name, tls, namespace: cluster.namespace };
  return storedState.good === change.good &&
    storedState.tls === change.tls &&
    storedState.namespace === change.namespace
    ? undefined
    : { change };
};

/** Only an edit gets here: the stored state of a real copy is a conflict. */
const correctNamespace: StateRule = ({ storedState, hasQuorum, cluster: { namespace } }) =>
  hasQuorum && storedState.namespace !== namespace ? { change: { namespace } } : undefined;

const noteReplicas: StateRule = ({ storedState, isAccepted, cluster: { spec } }) =>
  isAccepted && storedState.replicas !== spec.replicas ? { change: { replicas: spec.replicas } } : undefined;

export const hasNoClaim = ({ members, retired }: Observation): boolean =>
  ![...members, ...retired].some(({ claim }) => claim);

/** A stored state without an owner was rebuilt, or is from a release that recorded none. */
export const hasRunData = ({ cluster: { uid }, storedState, conflict }: Observation): boolean =>
  !conflict && (storedState.owner ?? uid) === uid;

/** An EtcdCluster that is applied over kept volumes becomes their owner once it has a quorum on them. */
function noteOwner(observed: Observation): StateChange | undefined {
  const { uid } = observed.cluster;
  const { storedState, isAccepted, hasQuorum } = observed;
  const isDue = isAccepted && storedState.owner !== uid && (hasQuorum || hasRunData(observed) || hasNoClaim(observed));
  return isDue ? { change: { owner: uid } } : undefined;
}

/** These hold even for a copy of another namespace's cluster. */
export const FIRST_RULES: StateRule[] = [store, spendNames];
export const CLUSTER_RULES: StateRule[] = [noteBootstrap, followSpec, correctNamespace, noteOwner, noteReplicas];
