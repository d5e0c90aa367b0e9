/** What the operator remembers about a canary. */

export interface CanaryHash {
  member: string;
  at: number;
  /** Undefined if the hashes are equal. */
  difference?: string;
}
