import type { MemberState } from "../../api/status.js";
import type { StoredState } from "../../api/stored-state.js";
import type { QuorumView } from "../../cluster/quorum.js";
import type { Revision } from "../../revision/revision.js";
import type { Clocks } from "./clocks.js";
import type { MemberFacts } from "./facts.js";
import { isOurs, isSource } from "./owner.js";

export interface Member extends MemberFacts {
  state: MemberState;
  revision?: Revision;
  /** Proof that its data is gone. */
  loss?: string;
  /** Whose data its volume holds in place of its own: as its process shows now, or else as its claim records. */
  foreignData?: string;
  /** A defragmentation is in flight, which blocks its reads. */
  isDefragmenting?: boolean;
  clocks: Clocks;
}

/** A quorum has confirmed that etcd does not list it, and it is no joiner that is still to be added. */
function isUnlisted({ etcdMember, claim, pod }: MemberFacts, view: QuorumView): boolean {
  return (
    view.hasQuorum &&
    !etcdMember &&
    (!claim || claim.deleting || Boolean(claim.memberID ?? claim.clusterID ?? claim.foreignData ?? pod))
  );
}

/** The state is computed anew on every pass, and never stored. The first row that holds wins. */
const STATES: [MemberState, (it: MemberFacts, storedState: StoredState, view: QuorumView) => boolean][] = [
  ["Source", (it) => isSource(it)],
  ["Unknown", (it) => !isOurs(it)],
  ["Voter", (it) => it.isHealthy],
  ["Unhealthy", (it) => it.isVoter],
  ["RollingBack", (it, storedState) => storedState.failedJoin?.member === it.name],
  ["Leaving", (it, _, view) => isUnlisted(it, view)],
  ["Canary", (it, storedState) => it.etcdMember !== undefined && storedState.rollout?.canary?.member === it.name],
  ["Syncing", (it) => it.answer !== undefined],
  ["Registered", (it) => it.etcdMember !== undefined || it.pod !== undefined],
];

export function stateOf(member: MemberFacts, storedState: StoredState, view: QuorumView): MemberState {
  return STATES.find(([, holds]) => holds(member, storedState, view))?.[0] ?? "Planned";
}
