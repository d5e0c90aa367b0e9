/** A way back from lost quorum: a new cluster from one member's database. Only a person starts it. */
import type { StoredState } from "../api/stored-state.js";
import { minorOf } from "../api/version.js";
import type { Reply } from "../cluster/feature.js";
import type { Observation } from "../cluster/observation.js";
import type { Revision } from "../cluster/revision.js";
import { hasRunData } from "../cluster/stored-state.js";
import { firstOrdinalOf, isBlind, survivorsOf } from "../cluster/survivors.js";

function objectionTo(observed: Observation, name: string): string | undefined {
  if (observed.conflict?.kind !== "Copy") {
    if (observed.hasQuorum) return "the cluster has quorum, and a recovery could only lose writes";
    if (isBlind(observed)) return "a quorum of Pods is ready, so the operator may only be unable to see it";
    if (observed.replicas === 0) return "replicas is 0, and the members may well have a quorum when they run";
    if (observed.clusterID && !hasRunData(observed) && !observed.members.some(({ pod }) => pod))
      return "it came with this EtcdCluster, whose members have not been started yet";
  }
  const names = survivorsOf(observed).map((member) => member.name);
  return names.includes(name) ? undefined : `the members whose volumes hold data are: ${names.join(", ") || "none"}`;
}

/** The current revision, unless every member has a later minor: etcd may then have raised its files to that. */
export function revisionToRecoverOn({ current, storedState, members }: Observation): string | undefined {
  const revisions = members.flatMap(({ revision, hasStarted }) => (hasStarted && revision) || []);
  const isAhead = ({ template }: Revision): boolean =>
    minorOf(template.version) > minorOf(current?.template.version ?? "3.0");
  return (revisions.every(isAhead) ? revisions[0]?.name : undefined) ?? storedState.good;
}

/** Gives the cluster up. Its members, whose `n` is below `below`, are retired. */
export function retire(observed: Observation, from: string, below: number): Partial<StoredState> {
  return {
    clusterID: undefined,
    rollout: undefined,
    downgrade: undefined,
    failedJoin: undefined,
    replacing: undefined,
    recovery: { from, below, atLeast: firstOrdinalOf(observed), wanted: observed.desired?.name },
    namespace: observed.cluster.namespace,
    good: revisionToRecoverOn(observed),
  };
}

/** The value is a member's name. Anything after a slash only makes it a new value. */
export function recover(observed: Observation, value: string): Reply {
  const [from = ""] = value.split("/");
  const ignored = objectionTo(observed, from);
  if (ignored) return { ignored };
  return {
    effect: `a new cluster is made from the database of ${from}, and the old volumes are kept`,
    change: retire(observed, from, observed.nextOrdinal),
  };
}
