/** Which cluster, and which member, the data on a volume belongs to. */
import { LABELS } from "../api/names.js";
import { peerURL } from "./address.js";
import type { Answer, Facts } from "./facts.js";
import type { Sighting } from "./member.js";
import type { View } from "./view.js";

export type Witnessed = Pick<Facts, "cluster" | "ledger" | "claims" | "pods" | "probes">;

/** A Pod's status has whole seconds, and so has the time at which its node booted. */
const CLOCK_SLACK_MS = 2000;
/** Without a quorum the claim's record is all there is to compare with. Members that start together soon have one. */
const ELECTION_MS = 15_000;

/** Whether an answer comes from the member that was given this name. */
function isFromMember(facts: Witnessed, name: string, { memberID, entries }: Answer): boolean {
  const { cluster, ledger, claims, pods } = facts;
  const recorded = claims.find((claim) => claim.name === name)?.memberID;
  if (recorded) return recorded === memberID;
  const own = entries?.find(({ id }) => id === memberID);
  if (own?.peerURLs.includes(peerURL(cluster, name))) return true;
  // etcd takes its name from its Pod, whatever data it finds. So the name counts only with no record left, in a Pod
  // that has had a role and still runs: one that has stopped may have passed its address on to a namesake.
  const pod = pods.find((each) => each.name === name);
  const hasServed = pod?.container.runningSince !== undefined && LABELS.role in pod.labels;
  return own?.name === name && hasServed && ![ledger, ...claims].some((record) => record?.clusterID);
}

/** The ledger's cluster ID if any member bears it out, and else the one that most members have. */
export function identify(facts: Witnessed): string | undefined {
  const { ledger, claims, pods, probes } = facts;
  const ids = [...new Set([...claims, ...pods].map(({ name }) => name))].flatMap((name) => {
    const probe = probes[name];
    if (probe?.kind === "Answer" && isFromMember(facts, name, probe)) return [{ id: probe.clusterID, isLive: true }];
    const id = claims.find((claim) => claim.name === name)?.clusterID;
    return id ? [{ id, isLive: false }] : [];
  });
  if (ids.length === 0 || ids.some(({ id }) => id === ledger?.clusterID)) return ledger?.clusterID;
  const weightOf = (wanted: string): number =>
    ids.reduce((sum, { id, isLive }) => sum + (id === wanted ? 1 + Number(isLive) : 0), 0);
  return ids.map(({ id }) => id).sort((a, b) => weightOf(b) - weightOf(a))[0];
}

/** The ID that a member should have, by etcd's list or else by its claim. */
export const ownIDOf = ({ entry, claim }: Sighting): string | undefined => entry?.id ?? claim?.memberID;

function processIDOf({ pod, probe }: Sighting): string | undefined {
  const [since, process] = [pod?.container.runningSince, probe?.process];
  if (since === undefined) return pod?.container.exit?.memberID;
  // After a node's restart, a Pod's status can still show an address that a newer Pod has by now.
  return process && process.startedAt <= since + CLOCK_SLACK_MS ? process.memberID : undefined;
}

/** The member ID that its Pod's own process has or had, if that is not the member's. */
export function otherIDIn(member: Sighting): string | undefined {
  const id = processIDOf(member);
  return id === ownIDOf(member) ? undefined : id;
}

/** Whose data a member's process has loaded, if that is not the member's own. */
export function foreignDataIn(member: Sighting, view: View, now: number): string | undefined {
  const [{ claim, pod, probe }, memberID] = [member, otherIDIn(member)];
  if (!claim || !memberID || !view.clusterID) return undefined;
  if (probe?.kind === "Answer" && probe.clusterID !== view.clusterID)
    return `member ${memberID} of cluster ${probe.clusterID}`;
  const isTooEarly = !view.hasQuorum && now - (pod?.container.runningSince ?? now) < ELECTION_MS;
  if (!ownIDOf(member) || isTooEarly) return undefined;
  return `member ${memberID}${view.entries.some(({ id }) => id === memberID) ? " of this cluster" : ""}`;
}
