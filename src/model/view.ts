import type { Answer, Entry } from "./facts.js";
import { identify, type Witnessed } from "./identity.js";

/** What etcd says of itself, from the answers that carry our cluster ID. */
export interface View {
  clusterID?: string;
  hasQuorum: boolean;
  /** Without quorum this is only the last that is known, and nothing may be done on it. */
  entries: Entry[];
  leaderID?: string;
  /** The Pod whose word counts for the leader's: the leader, or a follower if the leader is not ours. */
  witness?: string;
  /** The IDs that the leader hears from, its own included; undefined if it was not asked. */
  connected?: string[];
}

function witnessOf(facts: Witnessed, voters: [string, Answer][], leader: Entry | undefined): string | undefined {
  const isOurs = facts.claims.some(({ name, memberID }) => leader && (name === leader.name || memberID === leader.id));
  return voters.find(([, answer]) => !isOurs || answer.memberID === leader?.id)?.[0];
}

export function viewOf(facts: Witnessed, lastEntries: Entry[] = []): View {
  const all = Object.entries(facts.probes).filter((pair): pair is [string, Answer] => pair[1].kind === "Answer");
  const clusterID = identify(facts);
  const answers = all
    .filter(([, answer]) => answer.clusterID === clusterID)
    .sort(([, a], [, b]) => b.term - a.term || b.appliedIndex - a.appliedIndex);
  // A hung leader still says that it leads, so only members that just read through a quorum are believed.
  const voters = answers.filter(([, answer]) => answer.isLinearizable);
  const entries =
    [...voters, ...answers].find(([, answer]) => answer.entries)?.[1].entries ?? (clusterID ? lastEntries : []);
  const leaderID = voters.find(([, answer]) => answer.leaderID)?.[1].leaderID;
  const witness = witnessOf(
    facts,
    voters,
    entries.find(({ id }) => id === leaderID),
  );
  return { clusterID, hasQuorum: voters.length > 0, entries, leaderID, witness };
}

export const quorumOf = (voters: number): number => Math.floor(voters / 2) + 1;
