/** Who is who among the members. */
import { memberName } from "../../api/names.js";
import type { Observation } from "../../cluster/observation.js";
import type { Member } from "./member.js";
import { isOurs } from "./owner.js";

/** Our own voters. Quorum counts unknown members too. */
export const votersOf = ({ members }: Observation): Member[] => members.filter((m) => m.isVoter && isOurs(m));

/** Whether a quorum has confirmed that the member is not in the cluster, and it is not about to be added. */
export function isOut({ hasQuorum }: Observation, { etcdMember, state }: Member): boolean {
  return hasQuorum && !etcdMember && (state === "Leaving" || state === "RollingBack");
}

/** The member on its way in. etcd allows one learner, and one that it lists comes before one that is only planned. */
export function joinerOf(observed: Observation): Member | undefined {
  const joiners = observed.members.filter((m) => isOurs(m) && !m.isVoter && m.claim && !isOut(observed, m));
  return joiners.find(({ etcdMember }) => etcdMember) ?? joiners[0];
}

export const nextNameOf = ({ cluster, nextOrdinal }: Observation): string => memberName(cluster.name, nextOrdinal);

/** The only claim of a cluster that has never run. */
export function bootstrapMemberOf({ clusterID, members }: Observation): Member | undefined {
  const claimed = members.filter(({ claim }) => claim);
  const claim = claimed[0]?.claim;
  const isOfExistingCluster = Boolean(claim?.memberID) || Boolean(claim?.adoption);
  return !clusterID && claimed.length === 1 && !isOfExistingCluster ? claimed[0] : undefined;
}
