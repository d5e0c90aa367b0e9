/** What a comparison of the voters' hashes means. */
import type { Observation } from "./observation.js";
import { votersOf } from "./roster.js";
import { quorumOf } from "./view.js";

export interface Audit {
  revision: number;
  /** The names of the voters, in groups of equal hashes. */
  groups: string[][];
  /** False if a voter or an alarm has changed since, and the next comparison is not in yet. */
  isCurrent: boolean;
}

/** The groups that still have a voter, the largest first. */
export function groupsOf(cluster: Observation): string[][] {
  const isVoter = (name: string): boolean => votersOf(cluster).some((voter) => voter.name === name);
  const groups = (cluster.audit?.groups ?? []).map((names) => names.filter(isVoter));
  return groups.filter(({ length }) => length > 0).sort((a, b) => b.length - a.length);
}

/** The voters whose data differs from that of a majority of all voters. */
export function minorityOf(cluster: Observation): string[] {
  if ((cluster.audit?.groups.length ?? 0) < 2) return [];
  const [largest = [], ...others] = groupsOf(cluster);
  return largest.length >= quorumOf(cluster.members.filter(({ isVoter }) => isVoter).length) ? others.flat() : [];
}

/** Whether the data differs, and no majority says which is right. */
export const isSplit = (cluster: Observation): boolean =>
  groupsOf(cluster).length > 1 && minorityOf(cluster).length === 0;
