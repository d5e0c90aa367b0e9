import type { Ledger } from "../api/ledger.js";
import type { MemberState } from "../api/status.js";
import { isOurs, type Sighting } from "./member.js";
import type { View } from "./view.js";

interface Situation extends Sighting {
  ledger: Ledger;
  view: View;
}

/** A quorum has confirmed that etcd does not list it, and it is no joiner that is still to be added. */
function isOut({ view, entry, claim, pod }: Situation): boolean {
  return view.hasQuorum && !entry && (!claim || claim.deleting || Boolean(claim.memberID ?? pod));
}

/** The state is computed anew on every pass, and never stored. The first row that holds wins. */
const STATES: [MemberState, (it: Situation) => boolean][] = [
  ["Unknown", (it) => !isOurs(it)],
  ["Voter", (it) => it.isHealthy],
  ["Unhealthy", (it) => it.isVoter],
  ["RollingBack", (it) => it.ledger.failedJoin?.member === it.name],
  ["Leaving", isOut],
  ["Canary", (it) => it.entry !== undefined && it.ledger.rollout?.canary?.member === it.name],
  ["Syncing", (it) => it.answer !== undefined],
  ["Registered", (it) => it.entry !== undefined || it.pod !== undefined],
];

export function stateOf(member: Sighting, ledger: Ledger, view: View): MemberState {
  const situation = { ...member, ledger, view };
  return STATES.find(([, holds]) => holds(situation))?.[0] ?? "Planned";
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
