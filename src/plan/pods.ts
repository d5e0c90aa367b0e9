/** Keeps one Pod on each member's volume. None of this changes the membership, so it needs no quorum. */
import { ANNOTATIONS } from "../api/names.js";
import type { Template } from "../api/spec.js";
import type { Pod } from "../model/facts.js";
import {
  isOfAnotherCluster,
  isOurs,
  isSealed,
  livePod,
  podHashIn,
  refusesClients,
  type Member,
} from "../model/member.js";
import type { Observation } from "../model/observation.js";
import { atVersionOf, podHashOf, runSameProgram, type Revision } from "../model/revision.js";
import {
  founderOf,
  hasStaleURL,
  isMisordered,
  isOut,
  outgoingOf,
  runsAbandoned,
  volumeFits,
  votersOf,
} from "../model/roster.js";
import type { Step, Ticket } from "../model/step.js";
import { metadataPatch } from "./labels.js";
import { quotaOf } from "../model/space.js";
import { seedOf } from "../model/seed.js";
import { riskOf } from "./guard.js";
import { otherIDIn } from "../model/identity.js";

/**
 * The kubelet's back-off grows to five minutes, and nothing tells us that a registry or a network is back.
 * So a Pod in back-off is remade at this age.
 */
export const REMAKE_AFTER_MS = 18_000;

/** `--initial-cluster` must equal etcd's list. Only the joiner's own name in it matters. */
function peersFor({ members }: Observation): string {
  const listed = members.flatMap(({ name, entry }) => entry?.peerURLs.map((url) => `${name}=${url}`) ?? []);
  return listed.join(",");
}

/** Where data is to be restored, no ticket ever lets an empty volume found a cluster. */
function foundersTicket(cluster: Observation, { claim }: Member): Ticket | undefined {
  if (claim?.seed === "Pending" || cluster.seedJob) return undefined;
  return claim?.seed || seedOf(cluster) ? { kind: "Sealed" } : { kind: "Found" };
}

/** What the member may be told now, if it may have a Pod at all. */
function ticketFor(cluster: Observation, member: Member): Ticket | undefined {
  if (member === founderOf(cluster)) return foundersTicket(cluster, member);
  if (isOfAnotherCluster(member, cluster.clusterID)) return undefined;
  if (member.hasStarted) return { kind: "Sealed" };
  const isListed = member.entry && member.claim?.memberID && !hasStaleURL(cluster, member);
  if (cluster.hasQuorum) return isListed ? { kind: "Join", peers: peersFor(cluster) } : undefined;
  // Its records may be lost while its data is not, and a sealed start can do no harm.
  return member.claim?.phase === "Bound" && !member.claim.memberID ? { kind: "Sealed" } : undefined;
}

/**
 * The revision for a member's next Pod. With quorum only a rollout changes it. Without, the newest may be the cure,
 * as when all ran out of memory; but no member gets a program that it has not been given before.
 */
function revisionFor(cluster: Observation, member: Member): Revision | undefined {
  const { target, good, hasQuorum } = cluster;
  const { revision } = member;
  if (hasQuorum || !target || !revision) return revision;
  if (member === founderOf(cluster)) return target;
  const mayFollow = revision.name !== good?.name || runSameProgram(revision.template, target.template);
  return mayFollow && volumeFits(member, target) ? target : revision;
}

function templateFor(cluster: Observation, member: Member): Template | undefined {
  const [own, { target, good }] = [revisionFor(cluster, member), cluster];
  if (cluster.hasQuorum || !own || !target) return own?.template;
  // After a rollback every member gets the good program, even one whose volume must keep another revision.
  return target === good ? good.template : atVersionOf(own.template, target.template);
}

function start(cluster: Observation, member: Member): Step | undefined {
  const [ticket, template, revision] = [
    ticketFor(cluster, member),
    templateFor(cluster, member),
    revisionFor(cluster, member),
  ];
  if (!ticket || !template || !revision) return undefined;
  if (revision.name !== member.claim?.revision)
    return { kind: "RecordMember", member, annotations: { [ANNOTATIONS.revision]: revision.name } };
  const outgoing = outgoingOf(cluster);
  const neighbours = votersOf(cluster).filter((voter) => voter !== member && !outgoing.includes(voter));
  const metadata = metadataPatch(cluster, member, {});
  return {
    kind: "StartPod",
    member,
    order: {
      template,
      ticket,
      // Whichever settings it gets, its volume is that of its own revision.
      quota: quotaOf(cluster, { ...template, storage: revision.template.storage }, member.claim?.size),
      metadata,
      neighbours: neighbours.map(({ name }) => name),
    },
  };
}

function isBackingOff({ container }: Pod): boolean {
  return (
    /BackOff|^ErrImagePull/.test(container.waiting?.reason ?? "") ||
    (container.exit !== undefined && container.restarts > 0)
  );
}

/** A full volume is cured by a larger one, and not by time. */
function mayHaveHealed({ now }: Observation, { clocks, claim }: Member, pod: Pod): boolean {
  if (clocks.cause?.reason !== "VolumeFull") return now - pod.createdAt > REMAKE_AFTER_MS;
  return (claim?.capacity ?? 0) > Number(pod.annotations[ANNOTATIONS.capacity] ?? 0);
}

function isWorthAnotherTry(cluster: Observation, member: Member, pod: Pod): boolean {
  const { cause, pullSecrets } = member.clocks;
  const template = templateFor(cluster, member);
  const isOnOldTemplate = !cluster.hasQuorum && template !== undefined && podHashOf(template) !== podHashIn(pod);
  // A founder that runs may have written files already, which an older version could not read.
  if (isOnOldTemplate && (cause || pod.ready || (member === founderOf(cluster) && !pod.container.runningSince)))
    return true;
  if (pullSecrets && cluster.pullSecrets && pullSecrets.digest !== cluster.pullSecrets) return true;
  return !member.loss && isBackingOff(pod) && mayHaveHealed(cluster, member, pod);
}

function correctTicket(cluster: Observation, member: Member, pod: Pod): Step | undefined {
  const ticket = ticketFor(cluster, member);
  // The seal waits for the claim's record, which is what keeps the next Pod sealed too.
  if (ticket?.kind === "Sealed")
    return member.claim?.clusterID && !isSealed(pod) ? { kind: "SetTicket", member, ticket } : undefined;
  if (ticket?.kind !== "Join" || pod.annotations[ANNOTATIONS.ticketPeers] === ticket.peers) return undefined;
  return pod.container.exit || isSealed(pod) ? { kind: "DeletePod", member } : { kind: "SetTicket", member, ticket };
}

/** A Pod that is ready is remade without a quorum only if it serves nobody on settings that were given up. */
function isUseless(cluster: Observation, member: Member, pod: Pod): boolean {
  if (!pod.ready) return true;
  if (member === founderOf(cluster)) return member.clocks.cause?.reason === "NotServing";
  const areOthersReady = votersOf(cluster).every((other) => livePod(other)?.ready);
  return refusesClients(member) && runsAbandoned(cluster, member) && areOthersReady;
}

/** On another member's data it votes as that member. It stops, unless the quorum rests on just that. */
function stopForeign(cluster: Observation, member: Member): Step | undefined {
  const [{ claim, revision, isVoter }, pod] = [member, livePod(member)];
  if (!pod || !claim?.foreignData || (pod.container.runningSince && !otherIDIn(member))) return undefined;
  const isNeeded = cluster.hasQuorum && isVoter && revision && riskOf(cluster, { kind: "Restart", member, revision });
  return isNeeded ? undefined : { kind: "DeletePod", member };
}

function podChore(cluster: Observation, member: Member): Step | undefined {
  if (member.foreignData) return stopForeign(cluster, member);
  const pod = livePod(member);
  if (!member.pod) return member.claim?.deleting || isMisordered(cluster, member) ? undefined : start(cluster, member);
  if (!pod) return undefined;
  if (pod.ended) return { kind: "DeletePod", member };
  const isOver = !member.answer && isUseless(cluster, member, pod) && isWorthAnotherTry(cluster, member, pod);
  return isOver
    ? { kind: "DeletePod", member, next: templateFor(cluster, member) }
    : correctTicket(cluster, member, pod);
}

export function podChores(cluster: Observation): Step[] {
  const members = cluster.members.filter(
    (m) => isOurs(m) && m.claim && m.state !== "RollingBack" && !isOut(cluster, m),
  );
  return members.flatMap((member) => podChore(cluster, member) ?? []);
}
