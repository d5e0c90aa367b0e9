/** The member machine's handlers for a Pod: what a new one runs, and when one is recreated. */
import { ANNOTATIONS, memberSecretName } from "../api/names.js";
import type { Template } from "../api/spec.js";
import type { Pod } from "../cluster/facts.js";
import { allows } from "../cluster/mode.js";
import type { Observation } from "../cluster/observation.js";
import type { Decision } from "../plan/proposal.js";
import { keyFor, type InitialCluster, type Step } from "../plan/step.js";
import { memberQuotaOf } from "../revision/quota.js";
import { loadsFasterWith } from "../revision/resources.js";
import { atPlaceOf, cureOf, isStricter, podHashOf, runSameProgram, type Revision } from "../revision/revision.js";
import { runsAbandoned, volumeFits } from "../revision/running.js";
import { isLocked, isOfAnotherCluster, livePod, podHashIn, refusesClients } from "./facts/facts.js";
import { hasStaleURL } from "./facts/fitness.js";
import { otherIDIn } from "./facts/foreign-data.js";
import type { Member } from "./facts/member.js";
import { isOurs } from "./facts/owner.js";
import { outgoingOf } from "./facts/replacement.js";
import { bootstrapMemberOf, isOut, votersOf } from "./facts/roles.js";
import { schemesFor } from "./facts/schemes.js";
import { guard } from "./guard.js";
import { metadataPatch } from "./labels.js";
import { hasGrownSince, hasWrongClaim } from "./pvcs.js";

/**
 * The kubelet's back-off grows to five minutes, and nothing tells us that a registry or a network is back.
 * So a Pod in back-off is remade at this age.
 */
export const REMAKE_AFTER_MS = 18_000;

/** `--initial-cluster` must equal etcd's list. Only the joiner's own name in it matters. */
function peersFor({ members }: Observation): string {
  const listed = members.flatMap(
    ({ name, owner, etcdMember }) =>
      etcdMember?.peerURLs.map((url) => `${owner.kind === "Source" ? etcdMember.id : name}=${url}`) ?? [],
  );
  return listed.join(",");
}

/** Where data is to be restored, an empty volume is never allowed to bootstrap a cluster. */
function firstInitialCluster(observed: Observation, { claim }: Member): InitialCluster | undefined {
  if (claim?.restore === "Pending" || observed.restoreJob) return undefined;
  return claim?.restore || !allows(observed, "emptyBootstrap") ? { kind: "Locked" } : { kind: "New" };
}

/** What the member may be told now, if it may have a Pod at all. */
function initialClusterFor(observed: Observation, member: Member): InitialCluster | undefined {
  if (member === bootstrapMemberOf(observed)) return firstInitialCluster(observed, member);
  if (isOfAnotherCluster(member, observed.clusterID)) return undefined;
  if (member.hasStarted) return { kind: "Locked" };
  const isListed = member.etcdMember && member.claim?.memberID && !hasStaleURL(member);
  if (observed.hasQuorum) return isListed ? { kind: "Join", peers: peersFor(observed) } : undefined;
  // Its records may be lost while its data is not, and a locked start can do no harm.
  return member.claim?.phase === "Bound" && !member.claim.memberID ? { kind: "Locked" } : undefined;
}

/**
 * The revision for a member's next Pod. With quorum only a rollout changes it. Without, the newest may be the cure,
 * as when all ran out of memory; but no member gets a program that it has not been given before.
 */
function revisionFor(observed: Observation, member: Member): Revision | undefined {
  const { update, current, hasQuorum } = observed;
  const { revision } = member;
  if (hasQuorum || !update || !revision) return revision;
  if (member === bootstrapMemberOf(observed)) return update;
  const mayFollow = revision.name !== current?.name || runSameProgram(revision.template, update.template);
  const fits = volumeFits(member, update) && !isStricter(revision.template, update.template);
  return mayFollow && fits ? update : revision;
}

function templateFor(observed: Observation, member: Member): Template | undefined {
  const own = revisionFor(observed, member);
  const { update, current } = observed;
  if (observed.hasQuorum || !own || !update) return own?.template;
  // After a rollback every member gets the current program, even one whose volume must keep another revision.
  return update === current ? atPlaceOf(own.template, current.template) : cureOf(own.template, update.template);
}

const trustsOf = ({ certificates }: Observation, { name }: Member): string[] | undefined =>
  certificates?.inSecrets?.[name] ?? certificates?.trusted;

function start(observed: Observation, member: Member): Step | undefined {
  const initialCluster = initialClusterFor(observed, member);
  const template = templateFor(observed, member);
  const revision = revisionFor(observed, member);
  if (!initialCluster || !template || !revision) return undefined;
  if (revision.name !== member.claim?.revision)
    return { kind: "RecordMember", member, annotations: { [ANNOTATIONS.revision]: revision.name } };
  const outgoing = outgoingOf(observed);
  const neighbours = votersOf(observed).filter((voter) => voter !== member && !outgoing.includes(voter));
  const others = observed.members.filter((other) => other !== member && isOurs(other) && !isOut(observed, other));
  const metadata = metadataPatch(observed, member, {});
  const schemes = schemesFor(observed, member, template.version);
  return {
    kind: "StartPod",
    member,
    order: {
      template,
      initialCluster,
      schemes,
      address: member.address,
      // Whichever settings it gets, its volume is that of its own revision.
      quota: memberQuotaOf(observed, member, { ...template, storage: revision.template.storage }),
      metadata,
      trusts: schemes.client.includes("https") ? trustsOf(observed, member) : undefined,
      neighbours: neighbours.map(({ name }) => name),
      others: others.map(({ name }) => name),
    },
  };
}

/** The Pod mounts the member's Secret, and records what that holds. */
export function createPod(observed: Observation, member: Member): Decision | undefined {
  if (member.claim?.deleting || hasWrongClaim(observed, member)) return undefined;
  return { step: start(observed, member), after: [keyFor("WriteSecret", memberSecretName(member.name))] };
}

const deletePod = (observed: Observation, member: Member, next?: Template): Decision =>
  guard(observed, { kind: "DeletePod", member, next });

function isBackingOff({ container }: Pod): boolean {
  return (
    /BackOff|^ErrImagePull/.test(container.waiting?.reason ?? "") ||
    (container.exit !== undefined && container.restarts > 0)
  );
}

/** A full volume is cured by a larger one, and not by time. */
function mayHaveHealed({ now }: Observation, { clocks, claim }: Member, pod: Pod): boolean {
  if (clocks.cause?.reason !== "VolumeFull") return now - pod.createdAt > REMAKE_AFTER_MS;
  return hasGrownSince(claim, pod);
}

function isWorthAnotherTry(observed: Observation, member: Member, pod: Pod): boolean {
  const { cause, oomKill, pullSecrets } = member.clocks;
  const template = templateFor(observed, member);
  const isOnOldTemplate = !observed.hasQuorum && template !== undefined && podHashOf(template) !== podHashIn(pod);
  // A bootstrap member that runs may have written files already, which an older version could not read.
  if (
    isOnOldTemplate &&
    (cause || oomKill || pod.ready || (member === bootstrapMemberOf(observed) && !pod.container.runningSince))
  )
    return true;
  if (isOnOldTemplate && loadsFasterWith(observed, member, template)) return true;
  if (pullSecrets && observed.pullSecrets && pullSecrets.digest !== observed.pullSecrets) return true;
  return !member.loss && isBackingOff(pod) && mayHaveHealed(observed, member, pod);
}

export function correctInitialCluster(observed: Observation, member: Member, pod: Pod): Decision | undefined {
  const initialCluster = initialClusterFor(observed, member);
  const correction = initialCluster && ({ step: { kind: "SetInitialCluster", member, initialCluster } } as const);
  // The lock waits for the PVC's record, which is what keeps the next Pod locked too.
  if (initialCluster?.kind === "Locked") return member.claim?.clusterID && !isLocked(pod) ? correction : undefined;
  if (initialCluster?.kind !== "Join" || pod.annotations[ANNOTATIONS.initialCluster] === initialCluster.peers)
    return undefined;
  return pod.container.exit || isLocked(pod) ? deletePod(observed, member) : correction;
}

/** A Pod that is ready is remade without a quorum only if it serves nobody on settings that were given up. */
function isUseless(observed: Observation, member: Member, pod: Pod): boolean {
  if (!pod.ready) return true;
  if (member === bootstrapMemberOf(observed)) return member.clocks.cause?.reason === "NotServing";
  return refusesClients(member) && runsAbandoned(observed, member);
}

function isToBeRemade(observed: Observation, member: Member, pod: Pod): boolean {
  // No Pod can follow this one on its claim, and without a quorum its volume may be all that is left.
  if (!observed.hasQuorum && member.claim?.deleting) return false;
  return !member.answer && isUseless(observed, member, pod) && isWorthAnotherTry(observed, member, pod);
}

/** On another member's data it votes as that member, so it is stopped as soon as the quorum can spare it. */
export function stopForeignData(observed: Observation, member: Member): Decision | undefined {
  const pod = livePod(member);
  const isDue = pod && member.claim?.foreignData && (!pod.container.runningSince || otherIDIn(member));
  return isDue ? deletePod(observed, member) : undefined;
}

export function recreatePod(observed: Observation, member: Member, pod: Pod): Decision | undefined {
  if (pod.ended) return deletePod(observed, member);
  return isToBeRemade(observed, member, pod) ? deletePod(observed, member, templateFor(observed, member)) : undefined;
}
