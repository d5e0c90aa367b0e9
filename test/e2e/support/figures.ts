/** The names of the figures that several scenarios measure. */
export const CAUSE = "fault made, to cause in status";
export const HEALED = "fault ended, to Ready";
export const REPLACED = "data lost, to Ready with a new member";
export const GAP = "longest gap between acknowledged writes, 100 ms apart";
