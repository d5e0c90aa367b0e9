/** What the observation of a cluster knows about the comparisons of its members' hashes. */

export interface Comparison {
  /** The processes and the alarm that it was made for. */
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
  /** The comparisons that have failed since, and the last error. */
  failures?: { count: number; message: string };
}
