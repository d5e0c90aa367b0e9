/** Keeps the ledger ahead of the acts that depend on it. */
import { ordinalOf } from "../api/names.js";
import { hasTLS } from "../model/address.js";
import type { Cause } from "../model/diagnosis.js";
import type { Observation } from "../model/observation.js";
import { isCanary, isOut, joinerOf, votersOf } from "../model/roster.js";
import type { Notice, Step } from "../model/step.js";
import { minorOf } from "../model/version.js";
import { failedGate } from "./canary.js";
import { demandOf } from "./demand.js";
import { failedJoinOf, stallOf, timeLeftToJoin } from "./join-deadline.js";
import type { Entry } from "./ledger-entry.js";
import { answerRequest, forgetRequests } from "./requests.js";
import {
  beginRollout,
  failRollout,
  finishRollout,
  noteCanary,
  noteDowngrade,
  noteFailedMember,
  passPointOfNoReturn,
} from "./rollout-record.js";

type Rule = (cluster: Observation) => Entry | undefined;

const store: Rule = ({ isLedgerStored }) => (isLedgerStored ? undefined : { change: {} });

/** A name is spent before anything that bears it is deleted. */
const spendNames: Rule = ({ ledger, nextOrdinal }) =>
  ledger.next < nextOrdinal ? { change: { next: nextOrdinal } } : undefined;

const noteFounding: Rule = ({ ledger, clusterID, members }) => {
  if (ledger.clusterID || !clusterID) return undefined;
  return { change: { clusterID, good: members.find(({ revision }) => revision)?.revision?.name } };
};

/** Until the cluster is founded there is nothing to roll out, or back to. */
const followSpec: Rule = ({ ledger, wanted, good, revisions, cluster }) => {
  if ((ledger.clusterID && good) || !wanted || !(wanted.name in revisions)) return undefined;
  const change = { good: wanted.name, tls: hasTLS(cluster), namespace: cluster.namespace };
  return ledger.good === change.good && ledger.tls === change.tls && ledger.namespace === change.namespace
    ? undefined
    : { change };
};

/** A downgrade that a person enabled, or that a lost ledger knew of, keeps every joiner out. Noted, it is cancelled. */
function strayDowngrade({ good }: Observation, { words }: Cause): Entry["change"] {
  const isKeptOut = good && words.includes("incompatible with current running cluster");
  return isKeptOut ? { downgrade: minorOf(good.template.version) - 1 } : {};
}

const noteFailedJoin: Rule = (cluster) => {
  const joiner = joinerOf(cluster);
  if (!cluster.hasQuorum || !joiner?.entry || joiner.state === "RollingBack") return undefined;
  const isTrial = isCanary(cluster, joiner);
  const gate = isTrial ? failedGate(cluster, joiner) : undefined;
  if (!gate && ((isTrial && joiner.state === "Canary") || timeLeftToJoin(cluster, joiner) > 0)) return undefined;
  const cause = gate?.cause ?? joiner.clocks.cause ?? stallOf(joiner);
  const failed: Notice = {
    reason: "MemberJoinFailed",
    message: `${joiner.name} did not join: ${cause.words}.`,
    series: cause.reason,
  };
  const what = isTrial
    ? `the canary ${joiner.name} failed the gate ${gate?.gate ?? `Joins (${cause.reason})`}`
    : `${joiner.name} did not join (${cause.reason})`;
  const rollout = joiner.revision === cluster.target ? failRollout(cluster, `${what}: ${cause.words}`) : undefined;
  return {
    change: { failedJoin: failedJoinOf(cluster, joiner, cause), ...rollout?.change, ...strayDowngrade(cluster, cause) },
    notices: [failed, ...(rollout?.notices ?? [])],
  };
};

const forgetFailedJoin: Rule = (cluster) => {
  const { failedJoin } = cluster.ledger;
  if (!failedJoin || !cluster.hasQuorum) return undefined;
  const failed = ordinalOf(cluster.cluster.name, failedJoin.member) ?? 0;
  const hasSucceeded = votersOf(cluster).some(({ ordinal = 0 }) => ordinal >= failed);
  return hasSucceeded || (!joinerOf(cluster) && !demandOf(cluster)) ? { change: { failedJoin: undefined } } : undefined;
};

const forgetReplaced: Rule = (cluster) => {
  const { replacing } = cluster.ledger;
  const isThere = cluster.members.some((member) => member.name === replacing && !isOut(cluster, member));
  return replacing && cluster.hasQuorum && !isThere ? { change: { replacing: undefined } } : undefined;
};

const RULES: Rule[] = [
  store,
  spendNames,
  noteFounding,
  followSpec,
  passPointOfNoReturn,
  beginRollout,
  noteDowngrade,
  forgetReplaced,
  answerRequest,
  forgetRequests,
  noteFailedMember,
  noteFailedJoin,
  forgetFailedJoin,
  noteCanary,
  finishRollout,
];

export function planLedger(cluster: Observation): Step | undefined {
  for (const rule of RULES) {
    const entry = rule(cluster);
    if (entry) return { kind: "WriteLedger", ledger: { ...cluster.ledger, ...entry.change }, notices: entry.notices };
  }
  return undefined;
}
