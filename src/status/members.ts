import type { LastAction, MemberStatus } from "../api/status.js";
import { isOurs, livePod, type Member } from "../model/member.js";
import type { Observation } from "../model/observation.js";
import { isOut } from "../model/roster.js";
import { timeOf, type Activity } from "../plan/course.js";
import { roleOf } from "../plan/labels.js";
import type { Plan } from "../plan/plan.js";
import { tidy } from "./conditions.js";
import { activitiesOf, refusedOf } from "./refusals.js";
import { findingOf } from "../plan/health.js";
import { isRestarting } from "./restarts.js";
import type { Pod } from "../model/facts.js";

/** etcd refuses a removal for some seconds after any member has connected, which is no failure. */
const LEAVE_PATIENCE_MS = 15_000;

type Deed = Omit<LastAction, "time">;

/** Keeps the four highest bits, so that status rests while the database breathes. */
export function roundSize(bytes: number): number {
  const unit = 2 ** Math.max(0, Math.floor(Math.log2(bytes)) - 3);
  return Math.ceil(bytes / unit) * unit;
}

function deedUnderWay(
  cluster: Observation,
  plan: Plan,
  { topic, reason, message, member }: Activity,
): Deed | undefined {
  const words = { reason, message: tidy(message), attempts: 1 };
  if (topic === "Repair") return { name: "updatePeerURL", result: "Running", ...words };
  if (topic === "Leave") {
    const isStuck = refusedOf(cluster, plan).some(
      ({ by, since }) => by === "etcd" && cluster.now - since > LEAVE_PATIENCE_MS,
    );
    return { name: "memberLeave", result: isStuck ? "Failed" : "Running", ...words };
  }
  if (topic !== "Join") return undefined;
  const { failedJoin } = cluster.ledger;
  const isOver = failedJoin?.member === member;
  return {
    name: "memberJoin",
    result: isOver ? "Failed" : "Running",
    ...words,
    attempts: (failedJoin?.attempts ?? 0) + Number(!isOver),
  };
}

function deedDone({ memory }: Observation, member: Member, last?: LastAction): Deed | undefined {
  if (!member.isVoter) return last;
  // A removal that was called off leaves the member as it was.
  const name = memory.deeds[member.name] ?? (last && last.name !== "memberLeave" ? last.name : "memberJoin");
  return { name, result: "Succeeded", reason: "", message: "", attempts: last?.name === name ? last.attempts : 1 };
}

function lastActionOf(cluster: Observation, member: Member, underWay?: Deed): LastAction | undefined {
  const last = lastStatusOf(cluster, member)?.lastAction;
  const deed = underWay ?? deedDone(cluster, member, last);
  const isSame = last && last.name === deed?.name && last.result === deed.result;
  return deed && Object.assign({}, deed, { time: isSame ? last.time : timeOf(cluster.now - 999) });
}

function lastStatusOf({ cluster }: Observation, { name }: Member): MemberStatus | undefined {
  return cluster.lastStatus?.members.find((each) => each.name === name);
}

/** A member that is silent keeps what it said last. */
function readingsOf(cluster: Observation, member: Member): Pick<MemberStatus, "version" | "dbSizeBytes"> {
  const { answer } = member;
  const { version, dbSizeBytes } = lastStatusOf(cluster, member) ?? {};
  return answer ? { version: answer.version, dbSizeBytes: roundSize(answer.dbSize) } : { version, dbSizeBytes };
}

function lagOf({ answer, isHealthy, clocks: { isCaughtUp, leaderIndex } }: Member): number | undefined {
  if (answer && (isHealthy || isCaughtUp)) return 0;
  return answer && leaderIndex !== undefined ? roundSize(Math.max(1, leaderIndex - answer.appliedIndex)) : undefined;
}

const phaseOf = ({ container }: Pod): MemberStatus["podPhase"] =>
  (container.runningSince ?? container.exit) ? "Running" : "Pending";

function stateOf(
  cluster: Observation,
  plan: Plan,
  member: Member,
  activity?: Activity,
): Pick<MemberStatus, "state" | "reason" | "message"> {
  if (activity?.topic === "Leave" && isOurs(member)) return { state: "Leaving" };
  if (member.state !== "Unhealthy") return { state: member.state };
  if (cluster.replicas === 0 && !member.loss) return { state: "Voter", reason: "Stopped" };
  if (isRestarting(cluster, plan.activities, member)) return { state: "Voter", reason: "Restarting" };
  const { reason, words } = findingOf(member);
  return { state: "Unhealthy", reason, message: tidy(words) };
}

function statusOf(cluster: Observation, plan: Plan, member: Member, activity?: Activity): MemberStatus {
  const { name, entry, pod } = member;
  return {
    name,
    id: entry?.id ?? member.claim?.memberID,
    ...stateOf(cluster, plan, member, activity),
    podPhase: pod && phaseOf(pod),
    role: entry && cluster.hasQuorum ? roleOf(member) : undefined,
    memberJoined: member.isVoter,
    node: member.pod?.node?.name,
    ...readingsOf(cluster, member),
    lag: lagOf(member),
    lastAction: isOurs(member)
      ? lastActionOf(cluster, member, activity && deedUnderWay(cluster, plan, activity))
      : undefined,
  };
}

/** A removed member is not shown once all that is left of it is being deleted. */
export function membersOf(cluster: Observation, plan: Plan): MemberStatus[] {
  const isGone = (member: Member): boolean =>
    isOut(cluster, member) && !livePod(member) && member.claim?.deleting !== false;
  const activities = activitiesOf(cluster, plan);
  return cluster.members
    .filter((member) => !isGone(member))
    .map((member) =>
      statusOf(
        cluster,
        plan,
        member,
        activities.find((each) => each.member === member.name),
      ),
    );
}
