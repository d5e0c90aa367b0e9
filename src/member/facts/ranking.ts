import type { Member } from "./member.js";
import { memberOrdinal } from "./owner.js";

/** The item with the highest scores, compared in order: a later score only breaks ties. */
export function best<T>(items: T[], getScores: (item: T) => (number | boolean)[]): T | undefined {
  const scored = items.map((item) => ({ item, scores: getScores(item).map(Number) }));
  const lead = (a: number[], b: number[]): number => a.map((score, i) => score - (b[i] ?? 0)).find(Boolean) ?? 0;
  return scored.sort((a, b) => lead(b.scores, a.scores))[0]?.item;
}

/** The member to disrupt next: the newest follower, and the leader last. */
export const newestFollower = (members: Member[]): Member | undefined =>
  best(members, (member) => [!member.isLeader, memberOrdinal(member)]);
