/** Keeps the ledger ahead of the acts that depend on it. */
import { hasTLS } from "../model/address.js";
import type { Observation } from "../model/observation.js";
import { isOut } from "../model/roster.js";
import type { Step } from "../model/step.js";
import { forgetFailedJoin, noteFailedJoin } from "./join-record.js";
import type { Entry } from "./ledger-entry.js";
import { answerRequest, forgetRequests } from "./requests.js";
import {
  beginRollout,
  finishRollout,
  noteCanary,
  noteDowngrade,
  noteFailedMember,
  passPointOfNoReturn,
} from "./rollout-record.js";
import { forgetApplied, noteAuth } from "./users.js";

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
  noteAuth,
  forgetApplied,
];

export function planLedger(cluster: Observation): Step | undefined {
  for (const rule of RULES) {
    const entry = rule(cluster);
    if (entry) return { kind: "WriteLedger", ledger: { ...cluster.ledger, ...entry.change }, notices: entry.notices };
  }
  return undefined;
}
