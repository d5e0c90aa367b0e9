import { LABELS } from "../api/names.js";
import { isFailure } from "../api/reasons.js";
import { isOurs, livePod, type Member } from "../model/member.js";
import type { Observation } from "../model/observation.js";
import { isOutdated, votersOf } from "../model/roster.js";
import { quorumOf } from "../model/view.js";
import type { Activity } from "../plan/course.js";
import { describeStranger, findingOf, outlookOf } from "../plan/health.js";
import { isRolloutPending } from "../plan/rollout-record.js";
import { isWaking } from "./availability.js";
import { fails, holds, type Verdict } from "./verdict.js";

export interface Evidence {
  cluster: Observation;
  activities: Activity[];
  preCheck: Verdict;
  application: Verdict;
  availability: Verdict;
}

type Objection = (evidence: Evidence) => Pick<Verdict, "reason" | "message"> | undefined;

const unless = (verdict: Verdict): Verdict | undefined => (verdict.status === "True" ? undefined : verdict);

const unavailable: Objection = ({ cluster, availability, activities }) => {
  if (cluster.hasQuorum || !cluster.clusterID) return undefined;
  return isWaking(cluster) && activities.length === 0
    ? { reason: "Starting", message: "The members are starting on their volumes." }
    : availability;
};

const illVoter: Objection = ({ cluster, activities }) => {
  const isRestarting = ({ name, clocks, loss }: Member): boolean =>
    !clocks.cause && !loss && activities.some(({ topic, member }) => topic === "Rollout" && member === name);
  const ill = votersOf(cluster).filter((voter) => !voter.isHealthy && !isRestarting(voter));
  const message = ill.map(
    (voter) => `${voter.name} is not healthy: ${findingOf(voter).words}. ${outlookOf(cluster, voter)}`,
  );
  return ill[0] && { reason: findingOf(ill[0]).reason, message: message.join(" ") };
};

const stranger: Objection = ({ cluster }) => {
  const strangers = cluster.members.filter((member) => !isOurs(member));
  const message = strangers.map((member) => describeStranger(cluster, member)).join(" ");
  return message ? { reason: "UnknownMember", message } : undefined;
};

export function rolloutFailureOf({ ledger: { rollout }, wanted }: Observation): string | undefined {
  if (rollout?.state !== "Error" || (wanted && wanted.name !== rollout.revision)) return undefined;
  const next = "It is not tried again until the spec changes or the retry annotation gets a new value.";
  return `The rollout to revision ${rollout.revision} (etcd ${rollout.to}) is rolled back: ${rollout.failure}. ${next}`;
}

export const PENDING = "The rollout waits for those of other clusters, as --max-concurrent-rollouts says.";

const offRevision: Objection = ({ cluster }) => {
  const failure = rolloutFailureOf(cluster);
  if (failure) return { reason: "RolloutRolledBack", message: failure };
  if (!isRolloutPending(cluster)) return undefined;
  return { reason: "RolloutPending", message: cluster.mayRollOut ? "A rollout is about to start." : PENDING };
};

const alarm: Objection = ({ cluster }) => {
  const alarms = new Set(cluster.members.flatMap(({ answer }) => answer?.alarms.map((each) => each.alarm) ?? []));
  const message = `etcd has raised ${[...alarms].join(" and ")}, and refuses writes until a person clears that.`;
  return alarms.size > 0 ? { reason: "AlarmRaised", message } : undefined;
};

/** Ready promises that the client Service leads to every voter. */
const notServing: Objection = ({ cluster }) => {
  const member = votersOf(cluster).find((voter) => !livePod(voter)?.ready || !voter.pod?.labels[LABELS.serving]);
  const state = member && (livePod(member) ? "not ready" : "terminating");
  return (
    member && {
      reason: "PodNotReady",
      message: `${member.name} is a healthy voter, but its Pod on ${member.pod?.node?.name} is ${state}, so it gets no clients.`,
    }
  );
};

/** The last line of defence: whatever no other objection names must still not be called ready. */
const incomplete: Objection = ({ cluster }) => {
  const voters = votersOf(cluster);
  const isWhole =
    cluster.hasQuorum &&
    voters.length === cluster.cluster.spec.replicas &&
    !voters.some((voter) => isOutdated(cluster, voter));
  return isWhole ? undefined : { reason: "Creating", message: "Preparing the members." };
};

/** The reason that matters most comes first. */
const OBJECTIONS: Objection[] = [
  ({ activities }) => activities.find(({ topic, reason }) => topic === "Hold" && reason !== "Paused"),
  unavailable,
  illVoter,
  ({ activities }) => activities.find(({ reason }) => isFailure(reason)),
  ({ preCheck }) => unless(preCheck),
  ({ application }) => unless(application),
  stranger,
  offRevision,
  ({ activities }) => activities.find(({ reason }) => reason !== "Paused"),
  alarm,
  (evidence) => incomplete(evidence) && (evidence.activities[0] ?? incomplete(evidence)),
  notServing,
];

function warningsOf(cluster: Observation): string[] {
  const voters = votersOf(cluster);
  const count = voters.length;
  const nodes = voters.map(({ pod }) => pod?.node?.name);
  const crowded = nodes.find((node) => count - nodes.filter((other) => other === node).length < quorumOf(count));
  return [
    count % 2 === 0 ? `An even number of voters tolerates no more failures than ${count - 1} would.` : [],
    count <= 2 ? "With fewer than three voters, any restart is an outage." : [],
    count > 2 && crowded ? `Losing the one node ${crowded} would lose the quorum.` : [],
  ].flat();
}

export function readinessOf(evidence: Evidence): Verdict {
  for (const objection of OBJECTIONS) {
    const found = objection(evidence);
    if (!found) continue;
    // That a member has no Pod says little without the refusal that keeps it so.
    const refusal =
      ["Starting", "Unavailable", "MemberUnhealthy"].includes(found.reason) && unless(evidence.application);
    return fails(found.reason, refusal ? `${found.message} ${refusal.message}` : found.message);
  }
  return holds("ClusterReady", ["Every wanted voter is healthy.", ...warningsOf(evidence.cluster)].join(" "));
}
