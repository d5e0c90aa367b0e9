import { memberName } from "../api/names.js";
import { isFailure, type Reason } from "../api/reasons.js";
import { isOurs, isSealed, livePod, type Member } from "../model/member.js";
import type { Observation } from "../model/observation.js";
import type { Revision } from "../model/revision.js";
import { hasStaleURL, isCanary, isDoomed, joinerOf, votersOf, whyDoomed } from "../model/roster.js";
import type { Notice } from "../model/step.js";
import { planCanary } from "./canary.js";
import { timeOf, type Activity, type Course } from "./course.js";
import { demandOf, shortfallOf } from "./demand.js";
import { guarded } from "./guard.js";
import { describeStranger } from "./health.js";
import { retryTimeOf, standingFailure } from "./join-deadline.js";
import { progressOf } from "./join-progress.js";
import { isFreshFounder } from "./labels.js";
import { releaseClaim } from "./claims.js";

function joining(member: string, reason: Reason, message: string): Activity {
  return { topic: "Join", reason, member, message };
}

/** The attempts of one troubled join share their events, so that a fault without end leaves only a few. */
function notice({ ledger }: Observation, reason: Notice["reason"], message: string): Notice[] {
  return [{ reason, message, series: ledger.failedJoin && "retries" }];
}

function rollBack(cluster: Observation, member: Member, reason: Reason, why: string): Course {
  const activity = joining(member.name, reason, `Rolling back the join of ${member.name}: ${why}.`);
  const notices = notice(cluster, "JoinRolledBack", `Rolled back the join of ${member.name}: ${why}.`);
  if (!member.entry) return { activity, step: releaseClaim(cluster, member, notices) };
  return guarded(cluster, { kind: "RemoveMember", member, notices }, activity);
}

function objectionTo(cluster: Observation, joiner: Member, demand?: Revision): string | undefined {
  if (!demand) return "it is no longer wanted";
  if (joiner.revision?.name !== demand.name) return "a member on another revision is wanted";
  if (isDoomed(cluster, joiner)) return whyDoomed(joiner);
  // Some versions of etcd make a voter of a learner whose peer URL is updated.
  return hasStaleURL(cluster, joiner) ? `its peer URL is stale (${joiner.entry?.peerURLs.join(" ")})` : undefined;
}

function waitForSlot(cluster: Observation, name: string): Course | undefined {
  const holder = cluster.members.find((member) => !isOurs(member) && !member.isVoter);
  const message = holder && `${name} waits for etcd's one learner slot. ${describeStranger(cluster, holder)}`;
  return message ? { activity: joining(name, "WaitingForQuorum", message) } : undefined;
}

function begin(cluster: Observation, revision: Revision): Course | undefined {
  const name = memberName(cluster.cluster.name, cluster.nextOrdinal);
  const failure = standingFailure(cluster);
  if (failure && isFailure(failure.reason) && cluster.now < retryTimeOf(failure)) {
    const next = `Attempt ${failure.attempts + 1} starts as ${name} at ${timeOf(retryTimeOf(failure))}.`;
    return { activity: joining(name, failure.reason, `${failure.member} did not join: ${failure.words}. ${next}`) };
  }
  // A member beyond the wanted number can wait until the cluster is whole.
  if (shortfallOf(cluster) === 0 && !votersOf(cluster).every(({ isHealthy }) => isHealthy)) return undefined;
  const activity = joining(name, "Registering", `Making the volume claim of ${name}.`);
  return waitForSlot(cluster, name) ?? { activity, step: { kind: "CreateClaim", name, revision } };
}

function register(cluster: Observation, member: Member): Course {
  const activity = joining(member.name, "Registering", `Adding ${member.name} as a learner.`);
  // DNS remembers a miss, so the member's Service must be there before anybody looks its name up.
  if (cluster.drift.some((drift) => drift.member === member.name)) return { activity };
  const notices = notice(cluster, "LearnerAdded", `Added ${member.name} as a learner.`);
  return waitForSlot(cluster, member.name) ?? guarded(cluster, { kind: "AddLearner", member, notices }, activity);
}

/**
 * A learner can catch up over connections that it opened itself while nobody can reach it. Unless its log shows the
 * leader's own connection, the leader must stay connected for longer than a dial may take: a second plus an election
 * timeout.
 */
export function isFitToVote({ clocks, claim, revision, pod }: Member): boolean {
  const dialTimeout = 1000 + (Number(revision?.template.options["election-timeout"]) || 1000);
  const isReachable = clocks.isDialled === true || (clocks.connectedFor ?? 0) > dialTimeout + 200;
  return clocks.isCaughtUp && isReachable && claim?.clusterID !== undefined && isSealed(pod);
}

function promote(cluster: Observation, member: Member): Course {
  const notices: Notice[] = [{ reason: "MemberPromoted", message: `Promoted ${member.name} to a voter.` }];
  if (isCanary(cluster, member))
    notices.push({ reason: "CanaryPromoted", message: `The canary ${member.name} passed every gate.` });
  return guarded(
    cluster,
    { kind: "Promote", member, notices },
    joining(member.name, "Syncing", `Promoting ${member.name}.`),
  );
}

function advance(cluster: Observation, joiner: Member): Course {
  if (joiner.state === "Planned") return register(cluster, joiner);
  const isTooEarly = votersOf(cluster).some((voter) => isFreshFounder(cluster, voter));
  const isFit = !isTooEarly && livePod(joiner) !== undefined && isFitToVote(joiner);
  if (!isCanary(cluster, joiner)) return isFit ? promote(cluster, joiner) : { activity: progressOf(cluster, joiner) };
  const held = joiner.state === "Canary" ? planCanary(cluster, joiner) : { activity: progressOf(cluster, joiner) };
  return held ?? (isFit ? promote(cluster, joiner) : { activity: progressOf(cluster, joiner) });
}

/** The cause of the last failure stays in sight until the new attempt gets further, or shows its own. */
function withLastFailure(cluster: Observation, course: Course | undefined): Course | undefined {
  const failure = standingFailure(cluster);
  if (!course || !failure || !isFailure(failure.reason)) return course;
  const { activity } = course;
  if (activity.reason !== "Registering") return course;
  const message = `${failure.member} did not join: ${failure.words}. Attempt ${failure.attempts + 1}: ${activity.message}`;
  return { ...course, activity: { ...activity, reason: failure.reason, message } };
}

/** The next step of a join. The ledger's keeper notes a failure first, which makes the joiner `RollingBack`. */
export function planJoin(cluster: Observation): Course | undefined {
  const [joiner, demand] = [joinerOf(cluster), demandOf(cluster)];
  if (!joiner) return demand && withLastFailure(cluster, begin(cluster, demand));
  const { failedJoin } = cluster.ledger;
  if (joiner.state === "RollingBack" && failedJoin) {
    return rollBack(
      cluster,
      joiner,
      isFailure(failedJoin.reason) ? failedJoin.reason : "CatchUpStalled",
      failedJoin.words,
    );
  }
  const objection = objectionTo(cluster, joiner, demand);
  return objection
    ? rollBack(cluster, joiner, "Registering", objection)
    : withLastFailure(cluster, advance(cluster, joiner));
}
