/** How many members the cluster may have beside the source of an adoption. */
import type { Observation } from "../../cluster/observation.js";
import { isBeforeCutover, isWithdrawing } from "../../cluster/source.js";
import type { Member } from "./member.js";

export const sourceVotersOf = ({ members }: Pick<Observation, "members">): Member[] =>
  members.filter(({ isSource, isVoter }) => isSource && isVoter);

/** How many of our members may vote before the cutover, so that the source's are a majority. */
export const votesBeforeCutover = (observed: Pick<Observation, "members">): number =>
  Math.max(0, sourceVotersOf(observed).length - 1);

/**
 * How many members to have during an adoption. Beside a source of one, that is a learner. The cutover takes two at
 * least, or the stop of the source's last member would be an outage.
 */
export function replicasWhileAdopting(known: Pick<Observation, "cluster" | "storedState" | "members">): number {
  const { replicas } = known.cluster.spec;
  if (!isBeforeCutover(known)) return Math.max(replicas, 2);
  return isWithdrawing(known) ? 0 : Math.max(1, Math.min(replicas, votesBeforeCutover(known)));
}
