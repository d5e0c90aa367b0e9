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
import type { Ledger } from "../api/ledger.js";
import type { Revision } from "../model/revision.js";
import { minorOf } from "../model/version.js";
import { noteOwner } from "./deletion.js";

type Rule = (cluster: Observation) => Entry | undefined;

const store: Rule = ({ isLedgerStored }) => (isLedgerStored ? undefined : { change: {} });

/** A name is spent before anything that bears it is deleted. */
const spendNames: Rule = ({ ledger, nextOrdinal }) =>
  ledger.next < nextOrdinal ? { change: { next: nextOrdinal } } : undefined;

const noteFounding: Rule = ({ ledger, clusterID, members }) => {
  if (ledger.clusterID || !clusterID) return undefined;
  const restored = ledger.restored ?? (members.some(({ claim }) => claim?.seed === "Done") || undefined);
  return { change: { clusterID, restored, good: members.find(({ revision }) => revision)?.revision?.name } };
};

/** A recovery starts on what ran before. Only a change made since is taken up at once, and never another minor. */
const isHeldByRecovery = ({ recovery }: Ledger, good: Revision, wanted: Revision): boolean =>
  recovery !== undefined &&
  (recovery.wanted === wanted.name || minorOf(good.template.version) !== minorOf(wanted.template.version));

/** Until the cluster is founded there is nothing to roll out, or back to. */
const followSpec: Rule = ({ ledger, wanted, good, revisions, cluster }) => {
  if ((ledger.clusterID && good) || !wanted || !(wanted.name in revisions)) return undefined;
  if (good && isHeldByRecovery(ledger, good, wanted)) return undefined;
  const change = { good: wanted.name, tls: hasTLS(cluster), namespace: cluster.namespace };
  return ledger.good === change.good && ledger.tls === change.tls && ledger.namespace === change.namespace
    ? undefined
    : { change };
};

/** Only an edit gets here: the ledger of a real copy is a conflict. */
const correctNamespace: Rule = ({ ledger, hasQuorum, cluster: { namespace } }) =>
  hasQuorum && ledger.namespace !== namespace ? { change: { namespace } } : undefined;

const noteReplicas: Rule = ({ ledger, isAccepted, cluster: { spec } }) =>
  isAccepted && ledger.replicas !== spec.replicas ? { change: { replicas: spec.replicas } } : undefined;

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
  correctNamespace,
  noteOwner,
  noteReplicas,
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

const RULES_OF_A_COPY: Rule[] = [store, spendNames, answerRequest];

export function planLedger(cluster: Observation): Step | undefined {
  for (const rule of cluster.isCopy ? RULES_OF_A_COPY : RULES) {
    const entry = rule(cluster);
    if (entry) return { kind: "WriteLedger", ledger: { ...cluster.ledger, ...entry.change }, notices: entry.notices };
  }
  return undefined;
}
