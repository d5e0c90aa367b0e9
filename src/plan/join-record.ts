/** A failed join in the ledger: noted before it is rolled back, and forgotten once it no longer matters. */
import { ordinalOf } from "../api/names.js";
import type { Cause } from "../model/diagnosis.js";
import type { Member } from "../model/member.js";
import type { Observation } from "../model/observation.js";
import { isCanary, joinerOf, votersOf } from "../model/roster.js";
import type { Notice } from "../model/step.js";
import { minorOf } from "../model/version.js";
import { failedGate } from "./canary.js";
import { demandOf } from "./demand.js";
import { failedJoinOf, stallOf, timeLeftToJoin } from "./join-deadline.js";
import type { Entry } from "./ledger-entry.js";
import { failRollout } from "./rollout-record.js";

/** Why a join is over, if it is, and how a rollout would say that. */
function failureOf(cluster: Observation, joiner: Member): { cause: Cause; summary: string } | undefined {
  const cause = joiner.clocks.cause ?? stallOf(joiner);
  const isOverdue = timeLeftToJoin(cluster, joiner) <= 0;
  if (!isCanary(cluster, joiner)) {
    return isOverdue ? { cause, summary: `${joiner.name} did not join (${cause.reason})` } : undefined;
  }
  const late = isOverdue && joiner.state !== "Canary" ? { gate: `Joins (${cause.reason})`, cause } : undefined;
  const failed = failedGate(cluster, joiner) ?? late;
  return failed && { cause: failed.cause, summary: `the canary ${joiner.name} failed the gate ${failed.gate}` };
}

/** A downgrade that a person enabled, or that a lost ledger knew of, keeps every joiner out. Noted, it is cancelled. */
function strayDowngrade({ good }: Observation, { words }: Cause): Entry["change"] {
  const isKeptOut = good && words.includes("incompatible with current running cluster");
  return isKeptOut ? { downgrade: minorOf(good.template.version) - 1 } : {};
}

export function noteFailedJoin(cluster: Observation): Entry | undefined {
  const joiner = joinerOf(cluster);
  const failure = cluster.hasQuorum && joiner?.entry && joiner.state !== "RollingBack" && failureOf(cluster, joiner);
  if (!failure) return undefined;
  const { cause, summary } = failure;
  const notice: Notice = {
    reason: "MemberJoinFailed",
    message: `${joiner.name} did not join: ${cause.words}.`,
    series: cause.reason,
  };
  const rollout = joiner.revision === cluster.target ? failRollout(cluster, `${summary}: ${cause.words}`) : undefined;
  return {
    change: { failedJoin: failedJoinOf(cluster, joiner, cause), ...rollout?.change, ...strayDowngrade(cluster, cause) },
    notices: [notice, ...(rollout?.notices ?? [])],
  };
}

export function forgetFailedJoin(cluster: Observation): Entry | undefined {
  const { failedJoin } = cluster.ledger;
  if (!failedJoin || !cluster.hasQuorum) return undefined;
  const failed = ordinalOf(cluster.cluster.name, failedJoin.member) ?? 0;
  const hasSucceeded = votersOf(cluster).some(({ ordinal = 0 }) => ordinal >= failed);
  return hasSucceeded || (!joinerOf(cluster) && !demandOf(cluster)) ? { change: { failedJoin: undefined } } : undefined;
}
