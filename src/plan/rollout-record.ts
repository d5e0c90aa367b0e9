/** The life of a rollout in the ledger: begun, canary held and passed, then succeeded or rolled back. */
import type { RolloutRecord } from "../api/ledger.js";
import { livePod, refusesClients, type Member } from "../model/member.js";
import type { Observation } from "../model/observation.js";
import { atVersionOf, type Revision } from "../model/revision.js";
import { isCanary, isDowngrade, isOutdated, joinerOf, podRefusalOf, runs, votersOf } from "../model/roster.js";
import { minorOf } from "../model/version.js";
import { hasPassed } from "./canary.js";
import { demandOf, shortfallOf } from "./demand.js";
import { findingOf } from "./health.js";
import { isFitToVote } from "./join.js";
import type { Entry } from "./ledger-entry.js";
import { isSettled, timeLeftToReturn } from "./rollout.js";
import { TOO_OLD } from "../model/last-words.js";

/** How long a member may be down because Kubernetes refuses its Pod, which a passing error also looks like. */
const REFUSED_MS = 10_000;

function rollingOf({ ledger }: Observation): RolloutRecord | undefined {
  return ledger.rollout?.state === "Rolling" ? ledger.rollout : undefined;
}

/** Whether the spec asks for a revision that no rollout has taken up. */
export function isRolloutPending({ wanted, good, ledger }: Observation): boolean {
  if (!wanted || !good || wanted.name === good.name) return false;
  return ledger.rollout?.revision !== wanted.name || ledger.rollout.state === "Succeed";
}

/** The newest spec wins: members go straight to it from wherever they are. */
export function beginRollout(cluster: Observation): Entry | undefined {
  const { wanted, good, ledger } = cluster;
  if (!wanted || !good || !ledger.clusterID || !(wanted.name in cluster.revisions)) return undefined;
  const isReverted = wanted.name === good.name && ledger.rollout !== undefined && ledger.rollout.revision !== good.name;
  if (isReverted) return { change: { rollout: undefined } };
  const hasSlot = cluster.mayRollOut || rollingOf(cluster) !== undefined || !cluster.hasQuorum;
  if (!isRolloutPending(cluster) || !hasSlot) return undefined;
  const [from, to] = [good.template.version, wanted.template.version];
  return { change: { rollout: { state: "Rolling", revision: wanted.name, from, to } } };
}

/** Without a leader to ask, a member that cannot open its files on the good version shows that they have moved on. */
function provenMinorOf({ clusterMinor, hasQuorum, members }: Observation, good: Revision): number {
  const isTooOld = (member: Member): boolean =>
    !member.foreignData && runs(member, good) && TOO_OLD.test(member.pod?.container.exit?.words ?? "");
  return clusterMinor ?? (!hasQuorum && members.some(isTooOld) ? minorOf(good.template.version) + 1 : 0);
}

/** Once etcd's cluster version has risen, no older minor can come back, so there is nothing to roll back to. */
export function passPointOfNoReturn(cluster: Observation): Entry | undefined {
  const { ledger, good, revisions, members } = cluster;
  const clusterMinor = good ? provenMinorOf(cluster, good) : 0;
  if (!good || clusterMinor <= minorOf(good.template.version)) return undefined;
  const { rollout } = ledger;
  // The spec may have changed again in the meantime, so a revision that some member runs well comes first.
  const proven = members.flatMap((m) => (m.isHealthy && m.revision && runs(m, m.revision) ? m.revision : []));
  const rolling = revisions[rollout?.revision ?? ""];
  const candidates = [
    proven.find((each) => each === rolling),
    ...proven,
    rolling,
    ...members.map(({ revision }) => revision),
  ];
  const risen = candidates.find((revision) => revision && minorOf(revision.template.version) === clusterMinor);
  if (!risen) return undefined;
  const resumed =
    rollout?.revision === risen.name ? { ...rollout, state: "Rolling" as const, failure: undefined } : rollout;
  return { change: { good: risen.name, rollout: resumed } };
}

export function noteDowngrade(cluster: Observation): Entry | undefined {
  const { target, ledger } = cluster;
  if (!target || ledger.downgrade !== undefined || !isDowngrade(cluster) || demandOf(cluster)) return undefined;
  return { change: { downgrade: minorOf(target.template.version) } };
}

/** etcd rarely names the option that keeps it from serving. */
function suspectsOf({ good, target }: Observation): string {
  const [before, after] = [good?.template.options ?? {}, target?.template.options ?? {}];
  const changed = Object.keys({ ...before, ...after }).filter((flag) => before[flag] !== after[flag]);
  return changed.length > 0 ? `; this revision changes spec.options ${changed.join(", ")}` : "";
}

export function failRollout(cluster: Observation, cause: string): Entry | undefined {
  const rollout = rollingOf(cluster);
  if (!rollout || cluster.good?.name === rollout.revision) return undefined;
  const failure = cause + suspectsOf(cluster);
  return {
    change: { rollout: { ...rollout, state: "Error", failure, canary: undefined } },
    notices: [
      {
        reason: "RolloutRolledBack",
        message: `Rolling back from revision ${rollout.revision} (etcd ${rollout.to}): ${failure}.`,
      },
    ],
  };
}

/** Whether its Pod has the target's settings. Without quorum it can get them at its own version. */
function isOnTrial({ target, good }: Observation, member: Member): boolean {
  if (!target || !good || !member.revision || runs(member, good)) return false;
  return runs(member, { ...target, template: atVersionOf(member.revision.template, target.template) });
}

function isRefusedOnTarget(cluster: Observation, member: Member): boolean {
  const since = podRefusalOf(cluster, member)?.since ?? Infinity;
  return member.revision === cluster.target && cluster.now - since >= REFUSED_MS;
}

function hasFailedOnTarget(cluster: Observation, member: Member): boolean {
  const pod = livePod(member);
  if (member.isHealthy || !pod || !isOnTrial(cluster, member)) return false;
  // A ready Pod that the operator cannot reach at all says nothing against the revision.
  if (pod.ready) return (cluster.hasQuorum || refusesClients(member)) && timeLeftToReturn(cluster, member) <= 0;
  const { exit, restarts } = pod.container;
  // A lost volume is no fault of the revision, but damaged data may be.
  if (member.loss) return exit?.isDamage === true;
  return (
    (exit !== undefined && restarts > 0 && member.clocks.cause !== undefined) || timeLeftToReturn(cluster, member) <= 0
  );
}

/** While nobody tells etcd's list, a member that has lost its records may be a voter too, and the only one. */
function possibleVotersOf(cluster: Observation): Member[] {
  const unrecorded = cluster.entries.length > 0 ? [] : cluster.members.filter(({ claim }) => claim && !claim.memberID);
  return [...votersOf(cluster), ...unrecorded];
}

export function noteFailedMember(cluster: Observation): Entry | undefined {
  const member =
    rollingOf(cluster) &&
    possibleVotersOf(cluster).find((voter) => isRefusedOnTarget(cluster, voter) || hasFailedOnTarget(cluster, voter));
  if (!member) return undefined;
  const { reason, words } = findingOf(member);
  const refusal = podRefusalOf(cluster, member);
  const cause = refusal
    ? `(ApplyResourcesFailed): Kubernetes refused its Pod: ${refusal.words}`
    : `(${reason}): ${words}`;
  return failRollout(cluster, `${member.name} did not come back ${cause}`);
}

/** Baking starts when the canary has caught up, and again on a new Pod. */
export function noteCanary(cluster: Observation): Entry | undefined {
  const [rollout, canary] = [rollingOf(cluster), joinerOf(cluster)];
  if (!rollout || !canary?.pod || !isCanary(cluster, canary)) return undefined;
  const { name, pod } = canary;
  const record = rollout.canary;
  const update = (next: RolloutRecord["canary"]): Entry => ({ change: { rollout: { ...rollout, canary: next } } });
  if (record?.podUID === pod.uid) {
    return record.passedAt === undefined && hasPassed(cluster, canary, record)
      ? update({ ...record, passedAt: cluster.now })
      : undefined;
  }
  if (record) return update(undefined);
  if (!isFitToVote(canary)) return undefined;
  return {
    ...update({ member: name, podUID: pod.uid, restarts: pod.container.restarts, since: cluster.now }),
    notices: [
      { reason: "CanaryStarted", message: `The canary ${name} has all the data on etcd ${rollout.to}, and no vote.` },
    ],
  };
}

export function finishRollout(cluster: Observation): Entry | undefined {
  const [rollout, voters] = [rollingOf(cluster), votersOf(cluster)];
  if (!rollout || !cluster.hasQuorum || shortfallOf(cluster) < 0) return undefined;
  if (!voters.every((voter) => isSettled(voter) && !isOutdated(cluster, voter))) return undefined;
  // The next minor may start only after etcd has raised its cluster version to this one.
  if (!voters.some(({ answer }) => answer && minorOf(answer.version) === cluster.clusterMinor)) return undefined;
  return {
    change: {
      good: rollout.revision,
      downgrade: undefined,
      rollout: { ...rollout, state: "Succeed", canary: undefined },
    },
    notices: [
      { reason: "RolloutSucceeded", message: `Every member runs revision ${rollout.revision} (etcd ${rollout.to}).` },
    ],
  };
}
