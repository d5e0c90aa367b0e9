import { peerURL } from "./address.js";
import type { Answer, Entry, Facts } from "./facts.js";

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

type Witnessed = Pick<Facts, "cluster" | "ledger" | "claims" | "pods" | "probes">;

/** With no record left, an answer is ours if the member calls itself by the address or the name that we gave it. */
function identify({ cluster, ledger, claims, pods }: Witnessed, answers: [string, Answer][]): string | undefined {
  const recorded = ledger?.clusterID ?? claims.find((claim) => claim.clusterID)?.clusterID;
  // A Pod that has stopped may have passed its address on to a namesake of another namespace.
  const isRunning = (name: string): boolean => pods.some((pod) => pod.name === name && pod.container.runningSince);
  const isOurs = ([pod, { entries = [], memberID }]: [string, Answer]): boolean =>
    entries.some(
      ({ id, name, peerURLs }) =>
        id === memberID && (peerURLs.includes(peerURL(cluster, pod)) || (name === pod && isRunning(pod))),
    );
  return recorded ?? answers.find(isOurs)?.[1].clusterID;
}

function witnessOf(facts: Witnessed, voters: [string, Answer][], leader: Entry | undefined): string | undefined {
  const isOurs = facts.claims.some((claim) => claim.name === leader?.name);
  return voters.find(([, answer]) => !isOurs || answer.memberID === leader?.id)?.[0];
}

export function viewOf(facts: Witnessed, lastEntries: Entry[] = []): View {
  const all = Object.entries(facts.probes).filter((pair): pair is [string, Answer] => pair[1].kind === "Answer");
  const clusterID = identify(facts, all);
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
