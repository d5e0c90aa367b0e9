import type { Member } from "./member.js";
import { memberOrdinal } from "./owner.js";

type Scoring<T> = (item: T) => (number | boolean)[];

/** The items with the highest scores first. Scores are compared in order: a later one only breaks ties. */
export function ranked<T>(items: T[], getScores: Scoring<T>): T[] {
  const scored = items.map((item) => ({ item, scores: getScores(item).map(Number) }));
  const lead = (a: number[], b: number[]): number => a.map((score, i) => score - (b[i] ?? 0)).find(Boolean) ?? 0;
  return scored.sort((a, b) => lead(b.scores, a.scores)).map(({ item }) => item);
}

export const best = <T>(items: T[], getScores: Scoring<T>): T | undefined => ranked(items, getScores)[0];

/** The member to disrupt next: the newest follower, and the leader last. */
export const newestFollower = (members: Member[]): Member | undefined =>
  best(members, (member) => [!member.isLeader, memberOrdinal(member)]);
