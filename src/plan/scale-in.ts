import type { Member } from "../model/member.js";
import type { Observation } from "../model/observation.js";
import { zoneOf } from "../model/placement.js";
import { isDoomed, isOutdated, outgoingOf, votersOf, whyDoomed } from "../model/roster.js";
import { scaleDownTimeOf } from "./canary.js";
import { timeOf, type Course } from "./course.js";
import { shortfallOf } from "./demand.js";
import { isDependable } from "./guard.js";
import { best } from "./ranking.js";
import { remove } from "./take-out.js";

function leastMissed(cluster: Observation): Member | undefined {
  const [voters, outgoing] = [votersOf(cluster), outgoingOf(cluster)];
  const crowd = (member: Member, place: (other: Member) => string | undefined): number =>
    voters.filter((other) => place(other) === place(member)).length;
  return best(voters, (member) => [
    !isDependable(cluster, member),
    member.claim?.deleting === true,
    isDoomed(cluster, member),
    outgoing.includes(member),
    isOutdated(cluster, member),
    crowd(member, ({ pod }) => zoneOf(pod?.node)),
    crowd(member, ({ pod }) => pod?.node?.name),
    !member.isLeader,
    member.ordinal ?? 0,
  ]);
}

function groundsFor(cluster: Observation, member: Member): string {
  if (isDoomed(cluster, member)) return whyDoomed(member);
  if (isOutdated(cluster, member)) return "it is on an old revision, and there is a voter to spare";
  return `there are ${votersOf(cluster).length} voters, and replicas is ${cluster.replicas}`;
}

/** One voter too many, after a smaller `replicas` or after a replacement has joined. */
export function planScaleIn(cluster: Observation): Course | undefined {
  const member = shortfallOf(cluster) < 0 ? leastMissed(cluster) : undefined;
  if (!member) return undefined;
  const time = scaleDownTimeOf(cluster);
  if (cluster.now >= time) return remove(cluster, member, groundsFor(cluster, member));
  const message = `The canary is a voter now. ${member.name} leaves at ${timeOf(time)}.`;
  return { activity: { topic: "Rollout", reason: "RollingOut", message } };
}
