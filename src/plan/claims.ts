/** Keeps each claim's records true, and clears away what a removed member leaves behind. */
import { ANNOTATIONS, LABELS } from "../api/names.js";
import { parseQuantity } from "../api/quantity.js";
import { isKeptByPod, isOurs, livePod, type Member } from "../model/member.js";
import type { Observation } from "../model/observation.js";
import { isOut, joinerOf, runs, volumeFits } from "../model/roster.js";
import type { Notice, Step } from "../model/step.js";
import { foreignRecordOf } from "./last-copy.js";
import { schemeOf } from "../model/address.js";

/** A member that already runs the target's Pod, as after a change of size alone, needs no restart to be on it. */
function revisionToRecord({ target }: Observation, member: Member): string | undefined {
  const isThere = target && member.isHealthy && runs(member, target) && volumeFits(member, target);
  return (isThere ? target : member.revision)?.name;
}

function record(cluster: Observation, member: Member): Step | undefined {
  const { claim, entry, answer } = member;
  if (!claim || !entry || !cluster.hasQuorum || member.foreignData) return undefined;
  // Only the member's own answer corrects a record of whose data the volume holds.
  const own = (has: string | undefined, is: string | undefined): string | undefined => (answer ? is : (has ?? is));
  const rows = [
    [ANNOTATIONS.memberID, claim.memberID, own(claim.memberID, entry.id)],
    [ANNOTATIONS.clusterID, claim.clusterID, own(claim.clusterID, member.hasStarted ? cluster.clusterID : undefined)],
    [ANNOTATIONS.good, claim.good, cluster.good?.name],
    [ANNOTATIONS.namespace, claim.namespace, cluster.cluster.namespace],
    [ANNOTATIONS.scheme, claim.scheme, schemeOf(cluster.cluster)],
    [ANNOTATIONS.revision, claim.revision, revisionToRecord(cluster, member)],
  ] as const;
  const missing = rows.flatMap(([key, has, is]) => (is !== undefined && has !== is ? [[key, is] as const] : []));
  return missing.length > 0 ? { kind: "RecordMember", member, annotations: Object.fromEntries(missing) } : undefined;
}

/** Foreign data is recorded before its Pod stops. A mark that the member's own answer disproves is taken off. */
function mark(member: Member): Step | undefined {
  const { name, claim, answer, foreignData } = member;
  if (foreignData && !claim?.foreignData) {
    const message = `The volume of ${name} holds the data of ${foreignData}. It gets no clients, and its claim is kept.`;
    const annotations = { [ANNOTATIONS.foreignData]: foreignData };
    return { kind: "RecordMember", member, annotations, notices: [{ reason: "ForeignData", message }] };
  }
  if (!answer || !(claim?.foreignData ?? claim?.retired)) return undefined;
  const annotations = { [ANNOTATIONS.foreignData]: null, [ANNOTATIONS.retired]: null };
  return { kind: "RecordMember", member, annotations, labels: { [LABELS.kept]: null, [LABELS.retired]: null } };
}

/** A claim cannot shrink again, so it grows only once its revision is the good one, or when a volume is full. */
function sizeFor({ good, wanted, hasQuorum, members }: Observation, member: Member): string | undefined {
  const isUrgent = members.some(({ clocks }) => clocks.cause?.reason === "VolumeFull");
  if (isUrgent && wanted && volumeFits(member, wanted)) return wanted.template.storage.size;
  return hasQuorum && member.entry && member.revision === good ? good?.template.storage.size : undefined;
}

function grow(cluster: Observation, member: Member): Step | undefined {
  const size = sizeFor(cluster, member);
  if (!size || member.claim?.phase !== "Bound" || member.claim.deleting) return undefined;
  return member.claim.size < Math.floor(parseQuantity(size) ?? 0) ? { kind: "GrowClaim", member, size } : undefined;
}

/** A claim that is being deleted gets its records too while its Pod runs, since the seal waits for them. */
export function claimChores(cluster: Observation): Step[] {
  const members = cluster.members.filter((member) => member.claim?.deleting === false || isKeptByPod(member));
  return members.flatMap((member) => mark(member) ?? record(cluster, member) ?? grow(cluster, member) ?? []);
}

/** The claim of a member that is out is deleted, unless it holds somebody else's data. */
export function releaseClaim(cluster: Observation, member: Member, notices?: Notice[]): Step | undefined {
  const foreignData = foreignRecordOf(cluster, member);
  if (!foreignData) return { kind: "DeleteClaim", member, notices };
  if (member.claim?.isKept && member.claim.foreignData) return undefined;
  const marks = { annotations: { [ANNOTATIONS.foreignData]: foreignData }, labels: { [LABELS.kept]: "true" } };
  return { kind: "RecordMember", member, ...marks, notices };
}

/** A first member whose claim was deleted. A Pod that has no node does not keep its claim, and has never run. */
function isAbandoned({ clusterID }: Observation, { claim, pod }: Member): boolean {
  return !clusterID && (claim ? claim.deleting : pod !== undefined && !pod.node);
}

/** The claim goes first: from then on, nothing can start that volume again. */
export function cleanUpChores(cluster: Observation): Step[] {
  const joiner = joinerOf(cluster);
  return cluster.members.filter(isOurs).flatMap((member): Step[] => {
    const isSpare = cluster.hasQuorum && member.state === "Planned" && member !== joiner;
    if (!isOut(cluster, member) && !isSpare && !isAbandoned(cluster, member)) return [];
    const release = member.claim?.deleting === false && releaseClaim(cluster, member);
    if (release) return [release];
    return livePod(member) ? [{ kind: "DeletePod", member }] : [];
  });
}
