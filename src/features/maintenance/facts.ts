/** What the observation of a cluster knows about the comparisons of its members' hashes. */

export interface Comparison {
  /** Identifies the processes that were compared, and whether CORRUPT was raised. */
  subject: string;
  revision: number;
  /** Undefined if it failed. */
  groups?: string[][];
  endedAt: number;
}

export interface Comparisons {
  isRunning: boolean;
  last?: Comparison;
  lastGood?: Comparison;
  /** How many comparisons have failed since `lastGood`, and the last error. */
  failures?: { count: number; message: string };
}
