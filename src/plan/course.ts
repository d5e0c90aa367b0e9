import type { Reason } from "../api/reasons.js";
import type { Step } from "../model/step.js";

/** What quorate is doing or waiting for, as status will say it. */
export interface Activity {
  topic: "Hold" | "Join" | "Leave" | "Repair" | "Rollout" | "Maintenance";
  reason: Reason;
  message: string;
  member?: string;
}

/** A planner's answer. Without a step it is a wait, and the activity gives the cause and the deadline. */
export interface Course {
  activity: Activity;
  step?: Step;
  /** A voter to take out of the client Services, because it is about to stop. */
  drains?: string;
}

export const timeOf = (ms: number): string => new Date(Math.ceil(ms / 1000) * 1000).toISOString().replace(".000", "");
