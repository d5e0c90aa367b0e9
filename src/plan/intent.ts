/** What features ask for, and what the member machine makes of it. */
import type { Reason } from "../api/reasons.js";
import type { StoredState } from "../api/stored-state.js";
import type { Member } from "../member/facts/member.js";
import type { Observation } from "../cluster/observation.js";
import type { Revision } from "../revision/revision.js";
import type { ClusterEvent, SafeStep, Step } from "./step.js";

/** What quorate is doing or waiting for, as status will say it. */
export interface Progress {
  topic: "Hold" | "Join" | "Leave" | "Repair" | "Rollout" | "Maintenance" | "Adoption";
  reason: Reason;
  message: string;
  member?: string;
}

/** The most urgent comes first. `Integrity` is for data that differs, which no other change may spread. */
export const URGENCIES = ["Integrity", "Repair", "Urgent", "Join", "Routine"] as const;

interface Priority {
  /** `Routine` if it is left out. */
  urgency?: (typeof URGENCIES)[number];
  /** Whether less urgent work must wait even while this takes no step. A plain wait holds nothing. */
  holds?: boolean;
}

export type Intent = Priority &
  (
    | { kind: "Add"; revision: Revision }
    | { kind: "Remove"; member: Member; why: string; reason?: Reason }
    /** `acceptsOutage` lets a cluster stop one of two voters, or the last one with clients, where no wait would help. */
    | { kind: "Restart"; member: Member; revision: Revision; progress: Progress; acceptsOutage?: boolean }
    | { kind: "Defragment"; member: Member; events: ClusterEvent[]; progress: Progress; acceptsOutage?: boolean }
    /** Delete its Pod at once, with or without a quorum. `stopsAll` is for when no member can come back alone. */
    | { kind: "Stop"; member: Member; stopsAll: boolean }
    | { kind: "StopSourceMember"; member: Member; replicas: number; progress: Progress }
    /** Give up the volume of a bootstrap member, or a staged one, that has never run. */
    | { kind: "Discard"; member: Member; progress: Progress }
    /** Let a member that is not a voter yet get no further. */
    | { kind: "Hold"; member: Member; progress: Progress; step?: SafeStep }
    /** Ask nothing of any member. The feature waits, or takes a step of its own. */
    | { kind: "Wait"; progress: Progress; step?: SafeStep }
  );

/** Without a step it is a wait, and its progress gives the cause and the deadline. */
export interface Decision extends Priority {
  /** Housekeeping has none, and status does not speak of it. */
  progress?: Progress;
  step?: Step;
  /** A voter to take out of the client Services, because it is about to stop. */
  drains?: string;
}

export interface Plan {
  /** The step to take now. */
  step?: Step;
  /** Writes that are made at the same time, since neither they nor that step depend on the other. */
  beside: Step[];
  /** Whether more steps follow that one at once, as housekeeping does after an add. Status speaks of where such a run ends. */
  isMidRun: boolean;
  /** Every step that is due, in order. One that was just refused is passed over, so it holds up no other. */
  due: Step[];
  /** Calls to etcd that change nothing. They are started beside the step, and no pass waits for them. */
  background: SafeStep[];
  /** The most urgent comes first. */
  underWay: Progress[];
}

/** A change to the stored state, which is written before the steps that depend on it. */
export interface StateChange {
  change: Partial<StoredState>;
  events?: ClusterEvent[];
  needsLiveRead?: boolean;
}

export type StateRule = (observed: Observation) => StateChange | undefined;
