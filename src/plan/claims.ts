/** Keeps each claim's records true, and clears away what a removed member leaves behind. */
import { ANNOTATIONS } from "../api/names.js";
import { parseQuantity } from "../api/quantity.js";
import { isOurs, livePod, type Member } from "../model/member.js";
import type { Observation } from "../model/observation.js";
import { isOut, joinerOf, runs, volumeFits } from "../model/roster.js";
import type { Step } from "../model/step.js";

/** A member that already runs the target's Pod, as after a change of size alone, needs no restart to be on it. */
function revisionToRecord({ target }: Observation, member: Member): string | undefined {
  const isThere = target && member.isHealthy && runs(member, target) && volumeFits(member, target);
  return (isThere ? target : member.revision)?.name;
}

function record(cluster: Observation, member: Member): Step | undefined {
  const { claim, entry } = member;
  if (!claim || !entry || !cluster.hasQuorum) return undefined;
  const rows = [
    [ANNOTATIONS.memberID, claim.memberID, entry.id],
    [ANNOTATIONS.clusterID, claim.clusterID, member.hasStarted ? cluster.clusterID : undefined],
    [ANNOTATIONS.good, claim.good, cluster.good?.name],
    [ANNOTATIONS.namespace, claim.namespace, cluster.cluster.namespace],
    [ANNOTATIONS.revision, claim.revision, revisionToRecord(cluster, member)],
  ] as const;
  const missing = rows.flatMap(([key, has, is]) => (is !== undefined && has !== is ? [[key, is] as const] : []));
  return missing.length > 0 ? { kind: "RecordMember", member, annotations: Object.fromEntries(missing) } : undefined;
}

/** A claim cannot shrink again, so it grows only once its revision is the good one, or when a volume is full. */
function sizeFor({ good, wanted, hasQuorum, members }: Observation, member: Member): string | undefined {
  const isUrgent = members.some(({ clocks }) => clocks.cause?.reason === "VolumeFull");
  if (isUrgent && wanted && volumeFits(member, wanted)) return wanted.template.storage.size;
  return hasQuorum && member.entry && member.revision === good ? good?.template.storage.size : undefined;
}

function grow(cluster: Observation, member: Member): Step | undefined {
  const size = sizeFor(cluster, member);
  if (!size || member.claim?.phase !== "Bound") return undefined;
  return member.claim.size < Math.floor(parseQuantity(size) ?? 0) ? { kind: "GrowClaim", member, size } : undefined;
}

export function claimChores(cluster: Observation): Step[] {
  const members = cluster.members.filter(({ claim }) => claim?.deleting === false);
  return members.flatMap((member) => record(cluster, member) ?? grow(cluster, member) ?? []);
}

/** The claim goes first: from then on, nothing can start that volume again. */
export function cleanUpChores(cluster: Observation): Step[] {
  const joiner = joinerOf(cluster);
  return cluster.members.filter(isOurs).flatMap((member): Step[] => {
    const isSpare = cluster.hasQuorum && member.state === "Planned" && member !== joiner;
    const isAbandoned = !cluster.clusterID && member.claim?.deleting === true;
    if (!isOut(cluster, member) && !isSpare && !isAbandoned) return [];
    if (member.claim && !member.claim.deleting) return [{ kind: "DeleteClaim", member }];
    return livePod(member) ? [{ kind: "DeletePod", member }] : [];
  });
}
