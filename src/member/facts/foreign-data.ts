/** Which cluster, and which member, the data on a volume belongs to. */
import type { MemberFacts } from "./facts.js";
import type { QuorumView } from "../../cluster/quorum.js";

/** Times in a Pod's status, and a node's boot time, are rounded to whole seconds. */
const CLOCK_SLACK_MS = 2000;
/**
 * Without a quorum, only the PVC's annotation can be compared with. Members that start together get this long to elect
 * a leader first.
 */
const ELECTION_MS = 15_000;

/** The ID that a member should have, according to etcd's list or else to its PVC. */
export const expectedMemberID = ({ etcdMember, pvc }: MemberFacts): string | undefined =>
  etcdMember?.id ?? pvc?.memberID;

function processMemberID({ pod, probe }: MemberFacts): string | undefined {
  const since = pod?.container.runningSince;
  const process = probe?.process;
  if (since === undefined) return pod?.container.exit?.memberID;
  // After a node's restart, a Pod's status can still show an address that a newer Pod has by now.
  return process && process.startedAt <= since + CLOCK_SLACK_MS ? process.memberID : undefined;
}

/** The member ID of the process in the member's Pod, if it differs from the expected ID. */
export function unexpectedMemberID(member: MemberFacts): string | undefined {
  const id = processMemberID(member);
  return id === expectedMemberID(member) ? undefined : id;
}

/** Whose data a member's process has loaded, if that is not the member's own. */
export function detectForeignData(member: MemberFacts, view: QuorumView, now: number): string | undefined {
  const { pvc, pod, probe } = member;
  const memberID = unexpectedMemberID(member);
  if (!pvc || !memberID || !view.clusterID) return undefined;
  if (probe?.kind === "Answer" && probe.clusterID !== view.clusterID)
    return `member ${memberID} of cluster ${probe.clusterID}`;
  const isTooEarly = !view.hasQuorum && now - (pod?.container.runningSince ?? now) < ELECTION_MS;
  if (!expectedMemberID(member) || isTooEarly) return undefined;
  return `member ${memberID}${view.etcdMembers.some(({ id }) => id === memberID) ? " of this cluster" : ""}`;
}
