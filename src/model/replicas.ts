/** How many voters the planners aim at. That is `spec.replicas`, unless following it now would cost data. */
import type { Ledger } from "../api/ledger.js";
import { isKeptByPod, isOurs, type Member } from "./member.js";
import type { Observation } from "./observation.js";

/** The voters whose data is still there, and goes with their Pods. */
export const keptByPodsIn = (members: Member[]): Member[] =>
  members.filter((member) => member.isVoter && isKeptByPod(member) && !member.loss);

export function replicasFor(
  { cluster, members, isAccepted }: Pick<Observation, "cluster" | "members" | "isAccepted">,
  ledger: Ledger,
): number {
  const asked = isAccepted ? cluster.spec.replicas : Math.max(cluster.spec.replicas, ledger.replicas ?? 0);
  if (asked > 0 || keptByPodsIn(members).length === 0) return asked;
  // Before a stop, such voters leave. If there is no other, a new one joins first.
  const voters = members.filter((member) => member.isVoter && isOurs(member));
  return voters.filter(({ claim }) => claim?.deleting === false).length || voters.length;
}
