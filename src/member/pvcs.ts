/** Keeps each claim's records true. */
import { isDeepStrictEqual } from "node:util";
import { ANNOTATIONS, LABELS } from "../api/names.js";
import { parseQuantity } from "../api/quantity.js";
import type { Claim, Pod } from "../cluster/facts.js";
import type { Observation } from "../cluster/observation.js";
import { restoreSourceOf } from "../cluster/restore-source.js";
import { propose, type Proposal } from "../plan/proposal.js";
import type { Step } from "../plan/step.js";
import { runs, volumeFits } from "../revision/running.js";
import { peerSchemeOf } from "./facts/address.js";
import { isKeptByPod } from "./facts/facts.js";
import type { Member } from "./facts/member.js";
import { bootstrapMemberOf } from "./facts/roles.js";

/** A member that already runs the update revision's Pod, as after a change of size alone, needs no restart to be on it. */
function revisionToRecord({ update }: Observation, member: Member): string | undefined {
  const isThere = update && member.isHealthy && runs(member, update) && volumeFits(member, update);
  return (isThere ? update : member.revision)?.name;
}

function record(observed: Observation, member: Member): Step | undefined {
  const { claim, etcdMember, answer } = member;
  if (!claim || !etcdMember || !observed.hasQuorum || member.foreignData) return undefined;
  // Only the member's own answer corrects a record of whose data the volume holds.
  const own = (has: string | undefined, is: string | undefined): string | undefined => (answer ? is : (has ?? is));
  const rows = [
    [ANNOTATIONS.memberID, claim.memberID, own(claim.memberID, etcdMember.id)],
    [ANNOTATIONS.clusterID, claim.clusterID, own(claim.clusterID, member.hasStarted ? observed.clusterID : undefined)],
    [ANNOTATIONS.currentRevision, claim.currentRevision, observed.current?.name],
    [ANNOTATIONS.namespace, claim.namespace, observed.cluster.namespace],
    [ANNOTATIONS.scheme, claim.scheme, peerSchemeOf(observed, member)],
    [ANNOTATIONS.revision, claim.revision, revisionToRecord(observed, member)],
    [ANNOTATIONS.adoption, claim.adoption, observed.constraints.pvcAnnotations[ANNOTATIONS.adoption]],
    [ANNOTATIONS.address, JSON.stringify(claim.address), JSON.stringify(member.address)],
  ] as const;
  const missing = rows.flatMap(([key, has, is]) => (is !== undefined && has !== is ? [[key, is] as const] : []));
  if (missing.length === 0) return undefined;
  // A deletion that was cut off before the PVC had data must not leave the data unprotected.
  const protection = !claim.clusterID && { [ANNOTATIONS.allowDeletion]: null };
  return { kind: "RecordMember", member, annotations: { ...Object.fromEntries(missing), ...protection } };
}

/** Foreign data is recorded before its Pod stops. An annotation that the member's own answer disproves is taken off. */
function recordForeignData(member: Member): Step | undefined {
  const { name, claim, answer, etcdMember, foreignData } = member;
  if (foreignData && !claim?.foreignData) {
    const message = `The volume of ${name} holds the data of ${foreignData}. It gets no clients, and its claim is kept.`;
    const annotations = { [ANNOTATIONS.foreignData]: foreignData };
    return { kind: "RecordMember", member, annotations, events: [{ reason: "ForeignData", message }] };
  }
  if (!answer || (claim?.isKept && !etcdMember) || !(claim?.foreignData ?? claim?.retired)) return undefined;
  const annotations = { [ANNOTATIONS.foreignData]: null, [ANNOTATIONS.retired]: null };
  return { kind: "RecordMember", member, annotations, labels: { [LABELS.kept]: null, [LABELS.retired]: null } };
}

/** A claim cannot shrink again, so it grows only once its revision is the current one, or when a volume is full. */
function sizeFor({ current, desired, hasQuorum, members }: Observation, member: Member): string | undefined {
  const isUrgent = members.some(({ clocks }) => clocks.cause?.reason === "VolumeFull");
  if (isUrgent && desired && volumeFits(member, desired)) return desired.template.storage.size;
  return hasQuorum && member.etcdMember && member.revision === current ? current?.template.storage.size : undefined;
}

/** Whether the volume has grown since that Pod was created. */
export const hasGrownSince = (claim: Claim | undefined, pod: Pod): boolean =>
  (claim?.capacityOnceMounted ?? claim?.capacity ?? 0) > Number(pod.annotations[ANNOTATIONS.capacity] ?? 0);

function grow(observed: Observation, member: Member): Step | undefined {
  const size = sizeFor(observed, member);
  if (!size || member.claim?.phase !== "Bound" || member.claim.deleting) return undefined;
  return member.claim.size < Math.floor(parseQuantity(size) ?? 0) ? { kind: "GrowClaim", member, size } : undefined;
}

/** Kubernetes lets only a bound claim change its class of attributes. One that the spec does not name is left as it is. */
function setAttributesClass({ spec, isAccepted }: Observation, member: Member): Step | undefined {
  const { claim } = member;
  const className = spec.storage.volumeAttributesClassName;
  const isDue = isAccepted && claim?.phase === "Bound" && !claim.deleting && claim.attributesClass !== className;
  return isDue && className ? { kind: "SetAttributesClass", member, className } : undefined;
}

/** A claim that is being deleted gets its records too while its Pod runs, since the lock waits for them. */
export function pvcProposals(observed: Observation): Proposal[] {
  const members = observed.members.filter((member) => member.claim?.deleting === false || isKeptByPod(member));
  const due = (...steps: (Step | undefined)[]): Step[] => steps.filter((step) => step !== undefined);
  return members.flatMap((member) => [
    ...propose("Record", due(recordForeignData(member) ?? record(observed, member))),
    ...propose("Upkeep", due(grow(observed, member), setAttributesClass(observed, member))),
  ]);
}

/** A bootstrap member's claim that was never bound, or never got its snapshot, holds nothing, so it gives way to one that the newer spec asks for. */
export function hasWrongClaim(observed: Observation, member: Member): boolean {
  if (member !== bootstrapMemberOf(observed)) return false;
  const isRestoreWanted = restoreSourceOf(observed) !== undefined;
  if (member.claim?.restore === "Pending" && !isRestoreWanted) return true;
  if (member.claim?.phase !== "Pending") return false;
  if (isRestoreWanted && !member.claim.restore) return true;
  const { attributesClass } = member.claim;
  const wanted = observed.spec.storage.volumeAttributesClassName;
  // Where Kubernetes drops that field, a new claim would lack it too.
  if (attributesClass && wanted && attributesClass !== wanted) return true;
  return !isDeepStrictEqual(member.revision?.template.storage, observed.update?.template.storage);
}
