/** What a recovery must prove and record when the cluster also runs in another site, whose members it cannot stop. */
import type { StoredState } from "../../api/stored-state.js";
import type { Predecessor } from "../../api/succession.js";
import { userFlagValue } from "../../api/template.js";
import { formatTime } from "../../api/time.js";
import { leaderSilenceMs, runningLearner } from "../../cluster/leader-contact.js";
import { isStandbySite } from "../../cluster/mode.js";
import { exposedHosts } from "../../cluster/objects/secret.js";
import type { Observation } from "../../cluster/observation.js";
import { computeSites } from "../../cluster/sites.js";
import { livePod } from "../../member/facts/facts.js";
import { otherSiteMayHaveQuorum } from "../../member/facts/other-quorum.js";
import { isOurs, isRemote } from "../../member/facts/owner.js";
import { memberSite } from "../../member/facts/site-members.js";
import { ownStandby } from "../../member/facts/standby.js";
import { podRefusal } from "../../plan/back-off.js";

const DEFAULT_ELECTION_MS = 1000;
const START_MS = 15_000;
/**
 * Added to the new cluster's revision. The other site's clock may be ahead, and its members may take writes until they
 * are stopped. This covers a day of the revision clock.
 */
const UNSEEN_REVISIONS = 1e9;

/** Somebody may have deleted the other site's record, so its members count too. Plain names do not name their site. */
function otherSiteName(observed: Observation): string | undefined {
  const { sites, members, cluster, storedState, clusterID } = observed;
  const remote = members.find(isRemote);
  if (!remote || sites?.others.length) return sites?.others[0]?.name;
  return computeSites({ cluster }, storedState, clusterID)?.others[0]?.name ?? memberSite(observed, remote);
}

export const hasOtherSite = (observed: Observation): boolean =>
  Boolean(observed.clusterID && otherSiteName(observed)) && observed.conflict?.kind !== "Copy";

/** Whether this site is a standby, or has too few voters to know that the other site has no quorum. */
export const mayFailOver = (observed: Observation): boolean =>
  isStandbySite(observed) || otherSiteMayHaveQuorum(observed);

/** An election silences the leader for up to twice the election timeout. */
function longestElectionMs({ revisions }: Observation): number {
  const timeouts = Object.values(revisions).map(
    ({ template }) => Number(userFlagValue(template, "election-timeout")) || 0,
  );
  return 2 * Math.max(DEFAULT_ELECTION_MS, ...timeouts);
}

/** A standby between two Pods hears nothing from any leader, so its next Pod gets a short time to start. */
function isStandbyStarting(observed: Observation): boolean {
  const standby = ownStandby(observed);
  if (!standby?.pvc || standby.pvc.deleting) return false;
  const { pod } = standby;
  return pod ? observed.now < (pod.deleteBy ?? pod.createdAt) + START_MS : !podRefusal(observed, standby);
}

export type Verdict = { kind: "Gone" | "Undecided" } | { kind: "Alive"; evidence: string };

/** Whether anything shows that the cluster still has a leader. `Undecided` lasts for some seconds. */
export function judgeOtherSite(observed: Observation): Verdict {
  const alive = (evidence: string): Verdict => ({ kind: "Alive", evidence });
  const serving = observed.members.find(({ answer }) => answer?.isLinearizable)?.name;
  if (observed.hasQuorum)
    return alive(`${serving ?? "a voter"} serves linearizable reads, so the primary is still running`);
  // A voter's Pod is ready only while it serves linearizable reads.
  const ready = observed.members.find((member) => livePod(member)?.ready && member.isVoter && !member.answer);
  if (ready) return alive(`the Pod ${ready.name} is ready, so the operator may only be unable to see the quorum`);
  const learner = runningLearner(observed);
  if (!learner) return { kind: isStandbyStarting(observed) ? "Undecided" : "Gone" };
  const silence = leaderSilenceMs(observed);
  if (silence === undefined)
    return alive(
      `the operator cannot read the metrics of ${learner.name}, so it cannot tell whether the leader still reaches it`,
    );
  if (observed.memory.leaderContact?.outlivedRequest)
    return alive(`the leader's messages still arrive at ${learner.name}, so the primary is still running`);
  return { kind: silence > longestElectionMs(observed) ? "Gone" : "Undecided" };
}

/** A copy becomes a cluster of its own, which supersedes nothing and must not write to the original's backup folder. */
const withoutOriginal = ({ site }: StoredState): Partial<StoredState> => ({
  supersedes: undefined,
  supersededBy: undefined,
  site: site && { ...site, backupNamespace: undefined },
});

/** The change to the stored state with which the other site can learn that its cluster was replaced. */
export function supersede(observed: Observation): Partial<StoredState> {
  const { clusterID, storedState, members, now, conflict } = observed;
  if (conflict?.kind === "Copy") return withoutOriginal(storedState);
  const site = otherSiteName(observed);
  if (!clusterID || !site) return {};
  const known = members.filter((member) => isOurs(member) && member.hasStarted && member.pvc);
  const predecessor: Predecessor = {
    clusterID,
    site,
    time: formatTime(now),
    services: known.map(({ name }) => name),
    hosts: [...new Set(known.flatMap(({ name }) => exposedHosts(observed, name)))],
  };
  return {
    supersedes: [...(storedState.supersedes ?? []), predecessor],
    revisionOffset: (storedState.revisionOffset ?? 0) + UNSEEN_REVISIONS,
  };
}
