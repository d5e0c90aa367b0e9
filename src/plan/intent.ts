/** What features ask of the member machine, and how they change the stored state. */
import type { Reason } from "../api/reasons.js";
import { StoredState } from "../api/stored-state.js";
import type { Observation } from "../cluster/observation.js";
import type { Member } from "../member/facts/member.js";
import type { Revision } from "../revision/revision.js";
import type { Lock } from "./locks.js";
import type { Priority, Progress } from "./proposal.js";
import type { ClusterEvent, SafeStep } from "./step.js";

interface Urgency {
  /** `Routine` if it is left out. */
  priority?: Priority;
  /** What less urgent work must leave alone even while this intent takes no step. */
  locks?: Lock[];
}

export type Intent = Urgency &
  (
    | { kind: "Add"; revision: Revision }
    | { kind: "Remove"; member: Member; why: string; reason?: Reason }
    /** `acceptsOutage` lets a cluster stop one of two voters, or the last one with clients, where waiting cannot help. */
    | { kind: "Restart"; member: Member; revision: Revision; progress: Progress; acceptsOutage?: boolean }
    | { kind: "Defragment"; member: Member; events: ClusterEvent[]; progress: Progress; acceptsOutage?: boolean }
    /** Delete its Pod without draining it, with or without a quorum. */
    | { kind: "Stop"; member: Member }
    | { kind: "StopSourceMember"; member: Member; replicas: number; progress: Progress }
    /** Delete the PVC of a bootstrap member, or of a staged one, that has never run. */
    | { kind: "Discard"; member: Member; progress: Progress }
    /** Keep a member that is not a voter yet from advancing. */
    | { kind: "Hold"; member: Member; progress: Progress; step?: SafeStep }
    /** Ask nothing of any member. The feature waits, or takes a step of its own. */
    | { kind: "Wait"; progress: Progress; step?: SafeStep }
  );

/** A change to the stored state, which is written before the steps that depend on it. */
export interface StateChange {
  change: Partial<StoredState>;
  events?: ClusterEvent[];
  needsLiveRead?: boolean;
}

export type StateRule = (observed: Observation) => StateChange | undefined;
