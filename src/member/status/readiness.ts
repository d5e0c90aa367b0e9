import { LABELS } from "../../api/names.js";
import { isFailedWork } from "../../api/reasons.js";
import { conditionFalse, conditionTrue, joinMessages, type Finding, type Verdict } from "../../cluster/conditions.js";
import { allows, isStandbySite } from "../../cluster/mode.js";
import type { Observation } from "../../cluster/observation.js";
import { describeStaleRole } from "../../cluster/stale-role.js";
import type { FeatureStatus } from "../../plan/feature.js";
import type { Progress } from "../../plan/proposal.js";
import { specVersionWarnings } from "../../plan/refusals.js";
import { isRolloutPaused } from "../../revision/holds.js";
import { isOutdated } from "../../revision/running.js";
import { livePod } from "../facts/facts.js";
import type { Member } from "../facts/member.js";
import { votersKeptByPods } from "../facts/replacement.js";
import { ownVoters } from "../facts/roles.js";
import { slowCause } from "../facts/slowness.js";
import { remoteVoters } from "../facts/vote-limit.js";
import { describeRepairPlan, describeUnknown, healthProblem, sidecarProblem } from "../health.js";
import { areMembersStarting, STARTING_MESSAGE } from "./availability.js";
import { isRestarting } from "./restarts.js";
import { describeReadyStandby, isStandbyComplete } from "./standby.js";

export interface Evidence {
  observed: Observation;
  underWay: Progress[];
  preCheck: Verdict;
  application: Verdict;
  availability: Verdict;
  /** The status of each feature, in the order of the features. */
  features: FeatureStatus[];
}

type Objection = (evidence: Evidence) => Finding | undefined;

const unless = (verdict: Verdict): Verdict | undefined => (verdict.status === "True" ? undefined : verdict);

const unavailable: Objection = ({ observed, availability, underWay }) => {
  if (observed.hasQuorum || !observed.clusterID) return undefined;
  return availability.reason === "Unavailable" && areMembersStarting(observed) && underWay.length === 0
    ? { reason: "Starting", message: STARTING_MESSAGE }
    : availability;
};

const unhealthyVoter: Objection = ({ observed, underWay }) => {
  const isExcused = (voter: Member): boolean =>
    voter.isDefragmenting === true || isRestarting(observed, underWay, voter);
  const unhealthy = ownVoters(observed).filter((voter) => !voter.isHealthy && !isExcused(voter));
  const message = unhealthy.map(
    (voter) => `${voter.name} is not healthy: ${healthProblem(voter).message}. ${describeRepairPlan(observed, voter)}`,
  );
  return unhealthy[0] && { reason: healthProblem(unhealthy[0]).reason, message: joinMessages(message) };
};

const unknownMember: Objection = ({ observed }) => {
  const unknownMembers = observed.members.filter(({ state }) => state === "Unknown");
  const message = unknownMembers.map((member) => describeUnknown(observed, member)).join(" ");
  return message ? { reason: "UnknownMember", message } : undefined;
};

/** How long a member may take to get its clients back after a defragmentation. */
const UNDRAIN_MS = 10_000;

const isDefragmenting = ({ underWay, observed: { memory, now } }: Evidence, { name }: Member): boolean =>
  underWay.some(({ reason, member }) => reason === "Defragmenting" && member === name) ||
  now - (memory.defragmentedAt[name] ?? -Infinity) < UNDRAIN_MS;

/** Ready guarantees that every voter is behind the client Service, unless it is slow. */
const notServing: Objection = (evidence) => {
  const member = ownVoters(evidence.observed)
    .filter((voter) => !isDefragmenting(evidence, voter))
    .find(
      (voter) => !livePod(voter)?.ready || !(voter.pod?.labels[LABELS.serving] ?? slowCause(evidence.observed, voter)),
    );
  const state = member && (livePod(member) ? "not ready" : "terminating");
  const other = member && sidecarProblem(member);
  return (
    member && {
      reason: "PodNotReady",
      message: `${member.name} is a healthy voter, but its Pod on ${member.pod?.node?.name} is ${state}, so it gets no client traffic${other ? `: ${other.message}` : ""}.`,
    }
  );
};

/** Keeps an incomplete cluster from being Ready, even if no other objection applies. */
const incomplete: Objection = ({ observed }) => {
  const voters = ownVoters(observed);
  // A site that is not the primary is complete with the voters that it may have.
  const wanted = allows(observed, "siteMinority") ? Math.max(1, observed.replicas) : observed.spec.replicas;
  const isComplete = isStandbySite(observed)
    ? isStandbyComplete(observed)
    : observed.hasQuorum &&
      voters.length === wanted &&
      votersKeptByPods(voters).length === 0 &&
      (isRolloutPaused(observed) || !voters.some((voter) => isOutdated(observed, voter)));
  return isComplete ? undefined : { reason: "Creating", message: "Preparing the members." };
};

/** A cluster stays ready while it is paused or defragmented. */
export const isChange = ({ reason }: Progress): boolean => reason !== "Paused" && reason !== "Defragmenting";

/** The reason that matters most comes first. */
const OBJECTIONS: Objection[] = [
  ({ underWay }) => underWay.find(({ topic, reason }) => topic === "Hold" && reason !== "Paused"),
  unavailable,
  unhealthyVoter,
  ({ underWay }) => underWay.find(({ reason }) => isFailedWork(reason)),
  ({ preCheck }) => unless(preCheck),
  ({ application }) => unless(application),
  ({ features }) => features.find(({ notReady }) => notReady?.isUrgent)?.notReady,
  unknownMember,
  ({ features }) => features.find(({ notReady }) => notReady)?.notReady,
  ({ underWay }) => underWay.find(isChange),
  (evidence) => incomplete(evidence) && (evidence.underWay[0] ?? incomplete(evidence)),
  notServing,
];

function readyWarnings(observed: Observation): string[] {
  const count = ownVoters(observed).length + remoteVoters(observed).length;
  return [
    count % 2 === 0 ? `An even number of voters tolerates no more failures than ${count - 1} would.` : [],
    count <= 2 ? "With fewer than three voters, any restart is an outage." : [],
    describeStaleRole(observed) ?? [],
    ...specVersionWarnings(observed),
    observed.kept.length > 0
      ? `These PVCs hold foreign data, and are kept until you delete them: ${observed.kept.join(", ")}.`
      : [],
  ].flat();
}

function pvcDeletionWarning({ cluster, members }: Observation): string[] {
  const names = cluster.deleting ? [] : votersKeptByPods(members).map(({ name }) => name);
  if (names.length === 0) return [];
  const first = cluster.spec.replicas === 0 ? "The cluster stops only after" : "Delete none of these Pods until";
  return [
    `The PVCs of ${names.join(", ")} are being deleted, and only their Pods keep the volumes. ${first} another member has the data.`,
  ];
}

function describeVoters({ features }: Evidence): string {
  const health = features.find(({ conditions }) => conditions?.Healthy?.status === "False")?.conditions?.Healthy;
  return health
    ? `Every wanted voter serves reads, but the condition Healthy reports ${health.reason}.`
    : "Every wanted voter is healthy.";
}

export function readinessVerdict(evidence: Evidence): Verdict {
  for (const objection of OBJECTIONS) {
    const found = objection(evidence);
    if (!found) continue;
    // A member may be down, or stay down, because Kubernetes refuses a write.
    const isAboutMembers = objection === unavailable || objection === unhealthyVoter;
    const refusal = isAboutMembers && unless(evidence.application);
    const parts = [...pvcDeletionWarning(evidence.observed), found.message, ...(refusal ? [refusal.message] : [])];
    return conditionFalse(found.reason, joinMessages(parts));
  }
  const postponed = evidence.features.flatMap((feature) => feature.postponed?.message ?? []);
  return conditionTrue(
    "ClusterReady",
    joinMessages(
      isStandbySite(evidence.observed)
        ? [describeReadyStandby(evidence.observed), ...postponed]
        : [describeVoters(evidence), ...postponed, ...readyWarnings(evidence.observed)],
    ),
  );
}
