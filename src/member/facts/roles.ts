/** Finds members by their role. */
import { memberName } from "../../api/names.js";
import type { Observation } from "../../cluster/observation.js";
import type { Member } from "./member.js";
import { isOurs } from "./owner.js";

/** Our own voters. The quorum also counts other owners' voters. */
export const ownVoters = ({ members }: Observation): Member[] => members.filter((m) => m.isVoter && isOurs(m));

/** Whether a quorum has confirmed that the member is not in the cluster, and it is not about to be added. */
export function isOut({ hasQuorum }: Observation, { etcdMember, state }: Member): boolean {
  return hasQuorum && !etcdMember && (state === "Leaving" || state === "RollingBack");
}

/** The member that is joining. etcd allows one learner, so a listed member comes before one that is only planned. */
export function currentJoiner(observed: Observation): Member | undefined {
  const joiners = observed.members.filter((m) => isOurs(m) && !m.isVoter && m.pvc && !isOut(observed, m));
  return joiners.find(({ etcdMember }) => etcdMember) ?? joiners[0];
}

export const nextMemberName = ({ cluster, nextOrdinal }: Observation): string => memberName(cluster.name, nextOrdinal);

/** The member with the only PVC of a cluster that has never run. */
export function findBootstrapMember({ clusterID, members }: Observation): Member | undefined {
  const withPVC = members.filter(({ pvc }) => pvc);
  const pvc = withPVC[0]?.pvc;
  const isOfExistingCluster = Boolean(pvc?.memberID) || Boolean(pvc?.adoption);
  return !clusterID && withPVC.length === 1 && !isOfExistingCluster ? withPVC[0] : undefined;
}
