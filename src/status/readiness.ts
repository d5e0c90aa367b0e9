import { LABELS } from "../api/names.js";
import { isFailure } from "../api/reasons.js";
import { isOurs, livePod, type Member } from "../model/member.js";
import type { Observation } from "../model/observation.js";
import { isOutdated, votersOf } from "../model/roster.js";
import { quorumOf } from "../model/view.js";
import type { Activity } from "../plan/course.js";
import { describeStranger, findingOf, outlookOf } from "../plan/health.js";
import { isRolloutPending } from "../plan/rollout-record.js";
import { isWaking, WAKING } from "./availability.js";
import { fails, holds, type Verdict } from "./verdict.js";
import { canSign } from "../model/security.js";
import { hasAlarm } from "../model/space.js";
import { keptByPodsIn } from "../model/replicas.js";
import { isRestarting } from "./restarts.js";

export interface Evidence {
  cluster: Observation;
  activities: Activity[];
  preCheck: Verdict;
  application: Verdict;
  availability: Verdict;
  certificates: Verdict;
  users: Verdict;
}

type Objection = (evidence: Evidence) => Pick<Verdict, "reason" | "message"> | undefined;

const unless = (verdict: Verdict): Verdict | undefined => (verdict.status === "True" ? undefined : verdict);

const unavailable: Objection = ({ cluster, availability, activities }) => {
  if (cluster.hasQuorum || !cluster.clusterID) return undefined;
  return isWaking(cluster) && activities.length === 0 ? { reason: "Starting", message: WAKING } : availability;
};

const illVoter: Objection = ({ cluster, activities }) => {
  const ill = votersOf(cluster).filter((voter) => !voter.isHealthy && !isRestarting(cluster, activities, voter));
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

/** Whatever else is under way, that etcd refuses writes comes first. */
const alarm: Objection = ({ cluster, activities }) => {
  const planned = activities.find(({ reason }) => reason === "DataDiffers" || reason === "AlarmRaised");
  const names = ["CORRUPT", "NOSPACE"].filter((name) => hasAlarm(cluster, name));
  if (names.length === 0 || planned?.reason === "DataDiffers") return planned;
  const [first] = activities;
  const raised = `etcd has raised ${names.join(" and ")}, and refuses writes.`;
  return first && first === planned
    ? first
    : { reason: "AlarmRaised", message: `${raised} ${first?.message ?? ""}`.trim() };
};

const isDefragmenting = ({ activities }: Evidence, { name }: Member): boolean =>
  activities.some(({ reason, member }) => reason === "Defragmenting" && member === name);

/** Ready promises that the client Service leads to every voter. */
const notServing: Objection = (evidence) => {
  const member = votersOf(evidence.cluster)
    .filter((voter) => !isDefragmenting(evidence, voter))
    .find((voter) => !livePod(voter)?.ready || !voter.pod?.labels[LABELS.serving]);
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
    keptByPodsIn(voters).length === 0 &&
    !voters.some((voter) => isOutdated(cluster, voter));
  return isWhole ? undefined : { reason: "Creating", message: "Preparing the members." };
};

/** The reason that matters most comes first. */
const OBJECTIONS: Objection[] = [
  ({ activities }) => activities.find(({ topic, reason }) => topic === "Hold" && reason !== "Paused"),
  unavailable,
  illVoter,
  ({ activities }) => activities.find(({ reason }) => isFailure(reason) || reason === "RestoreFailed"),
  ({ preCheck }) => unless(preCheck),
  ({ application }) => unless(application),
  ({ cluster, certificates }) => (canSign(cluster.certificates) ? undefined : unless(certificates)),
  alarm,
  stranger,
  offRevision,
  ({ activities }) => activities.find(({ reason }) => reason !== "Paused" && reason !== "Defragmenting"),
  ({ users }) => (users.reason === "UsersPending" ? users : undefined),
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
    cluster.kept.length > 0
      ? `These claims hold foreign data, and stay until you delete them: ${cluster.kept.join(", ")}.`
      : [],
  ].flat();
}

function dangerOf({ cluster, members }: Observation): string[] {
  const names = cluster.deleting ? [] : keptByPodsIn(members).map(({ name }) => name);
  if (names.length === 0) return [];
  const first = cluster.spec.replicas === 0 ? "The cluster stops only after" : "Delete none of these Pods until";
  return [
    `The claims of ${names.join(", ")} are being deleted, and only their Pods keep the volumes. ${first} another member has the data.`,
  ];
}

export function readinessOf(evidence: Evidence): Verdict {
  for (const objection of OBJECTIONS) {
    const found = objection(evidence);
    if (!found) continue;
    // That a member has no Pod says little without the refusal that keeps it so.
    const refusal =
      ["Starting", "Unavailable", "MemberUnhealthy"].includes(found.reason) && unless(evidence.application);
    const parts = [...dangerOf(evidence.cluster), found.message, ...(refusal ? [refusal.message] : [])];
    return fails(found.reason, parts.join(" "));
  }
  return holds("ClusterReady", ["Every wanted voter is healthy.", ...warningsOf(evidence.cluster)].join(" "));
}
