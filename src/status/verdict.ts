import type { Reason } from "../api/reasons.js";

/** A condition before it has a type and a time. */
export interface Verdict {
  status: "True" | "False" | "Unknown";
  reason: Reason;
  message: string;
}

export const holds = (reason: Reason, message: string): Verdict => ({ status: "True", reason, message });
export const fails = (reason: Reason, message: string): Verdict => ({ status: "False", reason, message });
