import type { Ledger } from "../api/ledger.js";
import type { MemberState } from "../api/status.js";
import { isOurs, type Sighting } from "./member.js";
import type { View } from "./view.js";

/** A quorum has confirmed that etcd does not list it, and it is no joiner that is still to be added. */
function isOut({ entry, claim, pod }: Sighting, view: View): boolean {
  return (
    view.hasQuorum &&
    !entry &&
    (!claim || claim.deleting || Boolean(claim.memberID ?? claim.clusterID ?? claim.foreignData ?? pod))
  );
}

/** The state is computed anew on every pass, and never stored. The first row that holds wins. */
const STATES: [MemberState, (it: Sighting, ledger: Ledger, view: View) => boolean][] = [
  ["Unknown", (it) => !isOurs(it)],
  ["Voter", (it) => it.isHealthy],
  ["Unhealthy", (it) => it.isVoter],
  ["RollingBack", (it, ledger) => ledger.failedJoin?.member === it.name],
  ["Leaving", (it, _, view) => isOut(it, view)],
  ["Canary", (it, ledger) => it.entry !== undefined && ledger.rollout?.canary?.member === it.name],
  ["Syncing", (it) => it.answer !== undefined],
  ["Registered", (it) => it.entry !== undefined || it.pod !== undefined],
];

export function stateOf(member: Sighting, ledger: Ledger, view: View): MemberState {
  return STATES.find(([, holds]) => holds(member, ledger, view))?.[0] ?? "Planned";
}

/** How a member gets from state to state. The diagram in `docs/architecture.md` is drawn from this. */
export const TRANSITIONS: [from: MemberState | "start", to: MemberState | "end", when: string][] = [
  ["start", "Planned", "claim made"],
  ["Planned", "Registered", "added as learner"],
  ["Planned", "end", "no longer wanted"],
  ["Registered", "Syncing", "Pod answers"],
  ["Registered", "RollingBack", "no progress"],
  ["Registered", "Leaving", "no longer wanted"],
  ["Syncing", "Registered", "falls silent"],
  ["Syncing", "Voter", "caught up, promoted"],
  ["Syncing", "Canary", "caught up, on a new version"],
  ["Syncing", "RollingBack", "no progress"],
  ["Syncing", "Leaving", "no longer wanted"],
  ["Canary", "Voter", "gates passed, promoted"],
  ["Canary", "RollingBack", "a gate fails"],
  ["Canary", "Leaving", "no longer wanted"],
  ["Voter", "Unhealthy", "serves no read"],
  ["Voter", "Leaving", "scale-in, rollout, request"],
  ["Unhealthy", "Voter", "came back"],
  ["Unhealthy", "Leaving", "timeout, or data lost"],
  ["RollingBack", "end", "removed, cleaned up"],
  ["Leaving", "end", "removed, cleaned up"],
  ["start", "Unknown", "added by somebody else"],
  ["Unknown", "end", "dead, removed"],
];
