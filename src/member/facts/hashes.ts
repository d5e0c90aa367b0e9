/** What a comparison of the voters' hashes means. */
import type { Observation } from "../../cluster/observation.js";
import { quorumOf } from "../../cluster/quorum.js";
import { votersOf } from "./roles.js";

/** The groups that still have a voter, the largest first. */
export function groupsOf(observed: Observation): string[][] {
  const isVoter = (name: string): boolean => votersOf(observed).some((voter) => voter.name === name);
  const groups = (observed.hashCheck?.groups ?? []).map((names) => names.filter(isVoter));
  return groups.filter(({ length }) => length > 0).sort((a, b) => b.length - a.length);
}

/** The voters whose data differs from that of a majority of all voters. */
export function minorityOf(observed: Observation): string[] {
  if ((observed.hashCheck?.groups.length ?? 0) < 2) return [];
  const [largest = [], ...others] = groupsOf(observed);
  return largest.length >= quorumOf(observed.members.filter(({ isVoter }) => isVoter).length) ? others.flat() : [];
}

/** Whether the voters' data differs, and no group has a majority. */
export const isSplit = (observed: Observation): boolean =>
  groupsOf(observed).length > 1 && minorityOf(observed).length === 0;
