/**
 * The state machine of a member. Features give it intents, and nothing outside this folder changes the membership,
 * stops a Pod or deletes a volume. A member's state is computed on every pass, and never stored.
 */
import { isFailure } from "../api/reasons.js";
import type { MemberState } from "../api/status.js";
import type { Observation } from "../cluster/observation.js";
import { URGENCIES, type Decision, type Intent } from "../plan/intent.js";
import type { ClusterEvent } from "../plan/step.js";
import type { Revision } from "../revision/revision.js";
import { isCanary } from "../revision/running.js";
import { hasStaleURL } from "./facts/fitness.js";
import { isSplit } from "./facts/hashes.js";
import type { Member } from "./facts/member.js";
import { joinerOf } from "./facts/roles.js";
import { guard } from "./guard.js";
import { bootstrap } from "./join/bootstrap.js";
import {
  asJoin,
  beginJoin,
  joinEvents,
  joining,
  nextJoinerOf,
  objectionTo,
  prepareNextJoin,
  promote,
  rollBack,
  waitForRetry,
  waitForSlot,
} from "./join/join.js";
import { progressOf } from "./join/progress.js";
import { cleanUp, remove, takeOutFor } from "./leave.js";
import { groundsToReplace, longDead, updatePeerURL } from "./repair.js";

/** `intents` are those about that member, the most urgent first. */
type Handler = (observed: Observation, member: Member, intents: Intent[]) => Decision | undefined;

interface Row {
  handle: Handler;
  /** The states that can follow, and when they do. */
  next: Partial<Record<MemberState | "Gone", string>>;
}

/** The diagram in docs/architecture.md is drawn from this, and the simulator fails on a transition that it lacks. */
export const MACHINE: Record<MemberState, Row> = {
  Planned: {
    handle: whileWanted(addAsLearner),
    next: { Registered: "added as a learner", Leaving: "no longer wanted" },
  },
  Registered: {
    handle: whileWanted(awaitAnswer),
    next: {
      Syncing: "its Pod answers",
      Planned: "removed before its ID is recorded",
      RollingBack: "no progress",
      Leaving: "no longer wanted",
    },
  },
  Syncing: {
    handle: whileWanted(promoteWhenCaughtUp),
    next: {
      Voter: "caught up, promoted",
      Canary: "caught up, on a new version",
      Registered: "falls silent",
      RollingBack: "no progress",
      Leaving: "no longer wanted",
    },
  },
  Canary: {
    handle: whileWanted(promoteWhenReleased),
    next: {
      Voter: "gates passed, promoted",
      Syncing: "it gets a new Pod",
      RollingBack: "a gate fails",
      Leaving: "no longer wanted",
    },
  },
  Voter: { handle: followIntent, next: { Unhealthy: "serves no read", Leaving: "removed" } },
  Unhealthy: { handle: cureOrReplace, next: { Voter: "came back", Leaving: "dead or without data, removed" } },
  RollingBack: {
    handle: rollBackAndCleanUp,
    next: { Gone: "removed, cleaned up", Leaving: "its failure no longer matters" },
  },
  Leaving: { handle: cleanUp, next: { Gone: "cleaned up" } },
  Unknown: { handle: removeIfDead, next: { Gone: "dead, removed" } },
  Source: { handle: stopOrRemove, next: { Gone: "stopped and removed in the cutover" } },
};

/** The states in which a member can appear. */
export const FIRST_STATES: Row["next"] = {
  Planned: "claim made",
  Unknown: "added by somebody else",
  Source: "an adoption begins",
};

/** A join goes on only while its member is wanted as it is. */
function whileWanted(advance: Handler): Handler {
  return (observed, member, intents) => {
    if (member.etcdMember && member.loss) return urgently(remove(observed, member, member.loss));
    if (member === nextJoinerOf(observed)) return undefined;
    if (member !== joinerOf(observed)) return member.state === "Planned" ? cleanUp(observed, member) : undefined;
    const objection = objectionTo(observed, member, intents);
    if (objection) return rollBack(observed, member, "Registering", objection);
    return asJoin(observed, advance(observed, member, intents), member);
  };
}

function addAsLearner(observed: Observation, member: Member): Decision {
  const progress = joining(member.name, "Registering", `Adding ${member.name} as a learner.`);
  // DNS remembers a miss, so the member's Service must be there before anybody looks its name up.
  if ([...observed.outOfDate, ...observed.staleSecrets].some((each) => each.member === member.name))
    return { progress };
  const events = joinEvents(observed, "LearnerAdded", `Added ${member.name} as a learner.`);
  const wait = waitForRetry(observed, member.name) ?? waitForSlot(observed, member.name);
  return wait ?? guard(observed, { kind: "AddLearner", member, events }, progress);
}

/** Its Pod is started by the housekeeping, which keeps one on every member's volume. */
function awaitAnswer(observed: Observation, member: Member): Decision {
  return { progress: progressOf(observed, member) };
}

function promoteWhenCaughtUp(observed: Observation, member: Member, intents: Intent[]): Decision {
  return isCanary(observed, member) ? awaitAnswer(observed, member) : promoteWhenReleased(observed, member, intents);
}

function promoteWhenReleased(observed: Observation, member: Member, intents: Intent[]): Decision {
  return intents.find((intent) => intent.kind === "Hold") ?? promote(observed, member);
}

function followIntent(observed: Observation, member: Member, [intent]: Intent[]): Decision | undefined {
  if (hasStaleURL(member) && !isSplit(observed)) return urgently(updatePeerURL(observed, member));
  return intent && takeOutFor(observed, intent);
}

/** A dead voter is removed first and replaced by an ordinary join, since etcd refuses an add while a voter is down. */
function cureOrReplace(observed: Observation, member: Member, intents: Intent[]): Decision | undefined {
  const grounds = !isSplit(observed) && !hasStaleURL(member) && groundsToReplace(observed, member);
  return grounds ? urgently(remove(observed, member, grounds)) : followIntent(observed, member, intents);
}

/** A failure is stored before the rollback starts, so that a restart of the operator does not forget it. */
function rollBackAndCleanUp(observed: Observation, member: Member): Decision | undefined {
  const { reason = "", words = "" } = observed.storedState.failedJoin ?? {};
  if (!member.etcdMember) return cleanUp(observed, member);
  return rollBack(observed, member, isFailure(reason) ? reason : "CatchUpStalled", words);
}

function removeIfDead(observed: Observation, member: Member): Decision | undefined {
  const grounds = observed.spec.repair.unknownMembers === "RemoveIfDead" && longDead(observed, member);
  return grounds ? urgently(remove(observed, member, grounds)) : undefined;
}

/** A member of the source is stopped for good before it is removed, or it might add itself back. */
function stopOrRemove(observed: Observation, member: Member, [intent]: Intent[]): Decision | undefined {
  if (intent?.kind !== "StopSourceMember") return intent && takeOutFor(observed, intent);
  const { kind, replicas, progress } = intent;
  const events: ClusterEvent[] = [{ reason: "SourceChanged", message: progress.message }];
  return guard(observed, { kind, member, replicas, events }, progress);
}

function makeClaim(observed: Observation, revision: Revision, joiner?: Member): Decision | undefined {
  return joiner ? prepareNextJoin(observed, joiner, revision) : asJoin(observed, beginJoin(observed, revision));
}

function urgently(decision: Decision): Decision {
  return { ...decision, urgency: "Repair" };
}

/** What is due for the membership and for each member, the most urgent first. Without a quorum, nothing is. */
export function decide(observed: Observation, wanted: Intent[]): Decision[] {
  if (!observed.hasQuorum) return observed.clusterID ? [] : bootstrap(observed, wanted);
  const rankOf = ({ urgency = "Routine" }: Intent | Decision): number => URGENCIES.indexOf(urgency);
  const intents = wanted.filter(({ kind }) => kind !== "Stop").sort((a, b) => rankOf(a) - rankOf(b));
  const joiner = joinerOf(observed);
  const memberOf = (intent: Intent): Member | undefined =>
    intent.kind === "Add" ? joiner : intent.kind === "Wait" ? undefined : intent.member;

  const decided: [Decision | undefined, Intent | undefined][] = observed.members.map((member) => {
    const own = intents.filter((intent) => memberOf(intent) === member);
    return [MACHINE[member.state].handle(observed, member, own), own[0]];
  });
  for (const intent of intents) {
    if (intent.kind === "Wait") decided.push([intent, intent]);
    if (intent.kind === "Add") decided.push([makeClaim(observed, intent.revision, joiner), intent]);
  }
  return decided
    .flatMap(([decision, intent]) => (decision ? [{ decision, place: intent ? intents.indexOf(intent) : -1 }] : []))
    .sort((a, b) => rankOf(a.decision) - rankOf(b.decision) || a.place - b.place)
    .map(({ decision }) => decision);
}
