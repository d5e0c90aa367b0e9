/**
 * Protects what a withdrawal needs from being deleted too early: the EtcdCluster, the copy of the record on it, and the
 * source's Secret. Without these, quorate's members would stay in the source as dead voters.
 */
import { isDeepStrictEqual } from "node:util";
import type { Adoption, AdoptionMarker } from "../../api/adoption.js";
import type { Observation } from "../../cluster/observation.js";
import { activeAdoption } from "../../cluster/source.js";
import type { SafeStep, SafeSteps } from "../../plan/step.js";
import { hasNoData } from "./source-members.js";
import { hasLeftDeletedNamespace, isWithdrawn } from "./withdraw.js";

function wantedRecord(observed: Observation): Adoption | undefined {
  if (observed.conflict) return undefined;
  if (!observed.withdrawal?.isNamespaceDeleted) return activeAdoption(observed);
  // A dropped record is not written again, since the source cannot be probed without the Secret.
  return hasLeftDeletedNamespace(observed) ? undefined : observed.cluster.adoptionMarker?.record;
}

/** A Secret that the source rejects is useless, so it is released, and a person can create it again. */
function isSecretRefused({ sourceProbes, withdrawal }: Observation): boolean {
  const replies = sourceProbes.map(([, probe]) => (probe.kind === "Answer" && probe.lockout ? "Refusal" : probe.kind));
  return withdrawal?.secret?.isDeleting === true && replies.includes("Refusal") && !replies.includes("Answer");
}

/** JSON drops the fields that are undefined. */
const asStored = (marker?: AdoptionMarker): unknown => JSON.parse(JSON.stringify(marker ?? null));
const isSameMarker = (a?: AdoptionMarker, b?: AdoptionMarker): boolean => isDeepStrictEqual(asStored(a), asStored(b));

/**
 * The marker names the Secret before the finalizer is added and until it is removed, so no crash can leak the
 * finalizer.
 */
function wantedMark(observed: Observation, record?: Adoption): SafeSteps["MarkAdoption"] {
  const { cluster, spec, withdrawal } = observed;
  const secretName = withdrawal?.secret?.hasFinalizer ? cluster.adoptionMarker?.secretName : record?.source.secretName;
  const hasFinalizer = Boolean(record ?? secretName ?? withdrawal?.leftovers.length);
  const isAsked = hasNoData(observed) && (spec.adopt !== undefined || isWithdrawn(observed));
  return { marker: hasFinalizer || isAsked ? { owner: cluster.uid, record, secretName } : undefined, hasFinalizer };
}

function secretSteps(observed: Observation, record?: Adoption): SafeStep[] {
  const name = observed.cluster.adoptionMarker?.secretName;
  const secret = observed.withdrawal?.secret;
  if (!secret || !name) return [];
  const isPresent = name === record?.source.secretName && !isSecretRefused(observed);
  // Kubernetes adds no finalizer to an object that is being deleted.
  const isDue = isPresent ? !secret.hasFinalizer && !secret.isDeleting : secret.hasFinalizer;
  return isDue ? [{ kind: "SetSecretFinalizer", name, isPresent, needsLiveRead: true }] : [];
}

export function markerSteps(observed: Observation): SafeStep[] {
  const { deleting, adoptionMarker, hasWithdrawFinalizer = false } = observed.cluster;
  if (deleting) return [];
  const record = wantedRecord(observed);
  const wanted = wantedMark(observed, record);
  return isSameMarker(wanted.marker, adoptionMarker) && wanted.hasFinalizer === hasWithdrawFinalizer
    ? secretSteps(observed, record)
    : [{ kind: "MarkAdoption", ...wanted, needsLiveRead: true }];
}
