import { peerURL } from "../model/address.js";
import { isOurs, livePod, type Member } from "../model/member.js";
import type { Observation } from "../model/observation.js";
import { hasStaleURL, isDoomed, podRefusalOf, votersOf, whyDoomed } from "../model/roster.js";
import type { Course } from "./course.js";
import { guarded } from "./guard.js";
import { findingOf, timeLeftToLive } from "./health.js";
import { remove } from "./take-out.js";

function updatePeerURL(cluster: Observation, member: Member): Course {
  const change = `the peer URL of ${member.name} from ${member.entry?.peerURLs.join(" ")} to ${peerURL(cluster.cluster, member.name)}.`;
  return guarded(
    cluster,
    { kind: "UpdatePeerURL", member, notices: [{ reason: "PeerURLUpdated", message: `Changed ${change}` }] },
    { topic: "Repair", reason: "UpdatingPeerURL", member: member.name, message: `Changing ${change}` },
  );
}

/** Why a member must go now, before anybody has taken its place. */
function groundsFor(cluster: Observation, member: Member): string | undefined {
  const { unhealthyTimeoutSeconds, unknownMembers } = cluster.cluster.spec.repair;
  const isOverdue = member.clocks.isDead && timeLeftToLive(cluster, member) <= 0;
  const overdue = `it has been dead for ${unhealthyTimeoutSeconds} s`;
  if (!isOurs(member)) return isOverdue && unknownMembers === "RemoveIfDead" ? overdue : undefined;
  if (member.loss) return member.loss;
  if (!member.isVoter || member.isHealthy) return undefined;
  // Its data is sound, and a new member's Pod would be refused as well.
  if (isOverdue && !podRefusalOf(cluster, member)) return `${overdue} (${findingOf(member).words})`;
  // A Pod cannot be made again on a claim that is being deleted.
  const isAsked =
    cluster.ledger.replacing === member.name || (isDoomed(cluster, member) && !livePod(member)?.container.runningSince);
  return isAsked ? whyDoomed(member) : undefined;
}

/** A dead voter is removed first and replaced by an ordinary join, since etcd refuses an add while a voter is down. */
export function planRepair(cluster: Observation): Course | undefined {
  const misaddressed = votersOf(cluster).find((member) => hasStaleURL(cluster, member));
  if (misaddressed) return updatePeerURL(cluster, misaddressed);
  for (const member of cluster.members.filter(({ entry }) => entry)) {
    const grounds = groundsFor(cluster, member);
    if (grounds) return remove(cluster, member, grounds);
  }
  return undefined;
}
