/** The member machine's handlers that correct, stop or recreate a member's Pod. */
import { ANNOTATIONS } from "../api/names.js";
import type { Template } from "../api/spec.js";
import type { Pod } from "../cluster/facts.js";
import type { Observation } from "../cluster/observation.js";
import type { Decision } from "../plan/proposal.js";
import { loadsFasterWith } from "../revision/resources.js";
import { podHash } from "../revision/revision.js";
import { runsAbandoned } from "../revision/running.js";
import { isLocked, livePod, recordedPodHash, refusesClients } from "./facts/facts.js";
import { unexpectedMemberID } from "./facts/foreign-data.js";
import type { Member } from "./facts/member.js";
import { findBootstrapMember } from "./facts/roles.js";
import { guard } from "./guard.js";
import { nextPodTemplate, wantedInitialCluster } from "./new-pod.js";
import { hasGrownSince } from "./pvcs.js";

/**
 * The kubelet's back-off grows to five minutes, and nothing signals that a registry or a network is back. So a Pod in
 * back-off is recreated at this age.
 */
const RECREATE_AFTER_MS = 18_000;

const deletePod = (observed: Observation, member: Member, next?: Template): Decision =>
  guard(observed, { kind: "DeletePod", member, next });

function isBackingOff({ container }: Pod): boolean {
  return (
    /BackOff|^ErrImagePull/.test(container.waiting?.reason ?? "") ||
    (container.exit !== undefined && container.restarts > 0)
  );
}

/** Only a larger volume fixes a full one. Any other cause may pass with time. */
function mayStartNow({ now }: Observation, { clocks, pvc }: Member, pod: Pod): boolean {
  if (clocks.cause?.reason !== "VolumeFull") return now - pod.createdAt > RECREATE_AFTER_MS;
  return hasGrownSince(pvc, pod);
}

/** Whether a newer template may help a member that is down while there is no quorum. */
function needsNewTemplate(observed: Observation, member: Member, pod: Pod): boolean {
  const template = nextPodTemplate(observed, member);
  if (observed.hasQuorum || !template || podHash(template) === recordedPodHash(pod)) return false;
  if (member.clocks.cause || member.clocks.oomKill || pod.ready) return true;
  // A running bootstrap member may have written files already, which an older version could not read.
  if (member === findBootstrapMember(observed) && !pod.container.runningSince) return true;
  return loadsFasterWith(observed, member, template);
}

function isWorthAnotherTry(observed: Observation, member: Member, pod: Pod): boolean {
  const { pullSecrets } = member.clocks;
  if (needsNewTemplate(observed, member, pod)) return true;
  if (pullSecrets && observed.pullSecrets && pullSecrets.digest !== observed.pullSecrets) return true;
  return !member.loss && isBackingOff(pod) && mayStartNow(observed, member, pod);
}

/** How long a learner's gate may take to open. Its next Pod has no gate. */
const GATE_MS = 15_000;

const isGateBroken = ({ clocks }: Member, { gate, container }: Pod): boolean =>
  gate !== undefined && container.waiting?.reason === "CreateContainerConfigError" && clocks.stalledFor > GATE_MS;

/** The kubelet backs off from an etcd that has exited, and from a sidecar that has crashed while etcd was gated. */
const hasCrashed = ({ gate, container, otherContainer }: Pod): boolean =>
  container.exit !== undefined || (gate === "Closed" && (otherContainer?.restarts ?? 0) > 0);

export function correctInitialCluster(observed: Observation, member: Member, pod: Pod): Decision | undefined {
  const initialCluster = wantedInitialCluster(observed, member);
  const correction = initialCluster && ({ step: { kind: "SetInitialCluster", member, initialCluster } } as const);
  const correctUnless = (isSet: boolean): Decision | undefined =>
    isSet && pod.gate !== "Closed" ? undefined : correction;
  // The Pod is locked only after the PVC records the cluster ID, because that record locks later Pods too.
  if (initialCluster?.kind === "Locked") return member.pvc?.clusterID ? correctUnless(isLocked(pod)) : undefined;
  if (initialCluster?.kind !== "Join") return undefined;
  if (isGateBroken(member, pod)) return deletePod(observed, member);
  const due = correctUnless(pod.annotations[ANNOTATIONS.initialCluster] === initialCluster.peers);
  return due && (hasCrashed(pod) || isLocked(pod)) ? deletePod(observed, member) : due;
}

/** A ready Pod is recreated only if it serves no clients: as a first member, or on settings that were abandoned. */
function isUseless(observed: Observation, member: Member, pod: Pod): boolean {
  if (!pod.ready) return true;
  if (member === findBootstrapMember(observed)) return member.clocks.cause?.reason === "NotServing";
  return refusesClients(member) && runsAbandoned(observed, member);
}

function shouldRecreate(observed: Observation, member: Member, pod: Pod): boolean {
  // No new Pod can use a PVC that is being deleted, and without a quorum its volume may be the last copy.
  if (!observed.hasQuorum && member.pvc?.deleting) return false;
  return !member.answer && isUseless(observed, member, pod) && isWorthAnotherTry(observed, member, pod);
}

/** With another member's data it votes as that member, so it is stopped as soon as the quorum allows. */
export function stopForeignData(observed: Observation, member: Member): Decision | undefined {
  const pod = livePod(member);
  const isDue = pod && member.pvc?.foreignData && (!pod.container.runningSince || unexpectedMemberID(member));
  return isDue ? deletePod(observed, member) : undefined;
}

export function recreatePod(observed: Observation, member: Member, pod: Pod): Decision | undefined {
  if (pod.ended) return deletePod(observed, member);
  return shouldRecreate(observed, member, pod)
    ? deletePod(observed, member, nextPodTemplate(observed, member))
    : undefined;
}
