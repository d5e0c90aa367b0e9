import type { Ledger } from "../api/ledger.js";
import { advance, type Tick } from "./clocks.js";
import { diagnose, lossOf } from "./diagnosis.js";
import type { Backup, Cluster, Facts, Job } from "./facts.js";
import { connectedIn, hearingOf } from "./hearing.js";
import { isOurs, podHashIn, sightMembers, type Member, type Sighting } from "./member.js";
import type { Memory } from "./memory.js";
import { podHashOf, type Revision } from "./revision.js";
import { stateOf } from "./state.js";
import type { Drift } from "./step.js";
import { viewOf, type View } from "./view.js";
import { wantedOf } from "./wanted.js";
import type { Audit } from "./audit.js";
import type { Certificates, Users } from "./security.js";
import { keptClaimsOf, setAside } from "./retirement.js";
import { conflictOf, nextOrdinalOf, rebuildLedger } from "./records.js";
import { foreignDataIn } from "./identity.js";
import { replicasFor } from "./replicas.js";

/** All that `plan` and `status` may know. */
export interface Observation extends View {
  now: number;
  cluster: Cluster;
  /** The number of voters to aim at. */
  replicas: number;
  /** Whether the spec has passed every check, Kubernetes' dry run included. One that has not takes nothing away. */
  isAccepted: boolean;
  /** Whether Kubernetes has released the cluster's objects from their owner, or is about to. */
  isOrphaned: boolean;
  /** Rebuilt from the claims if none is stored. */
  ledger: Ledger;
  isLedgerStored: boolean;
  /** The lowest `n` that no name has had. */
  nextOrdinal: number;
  members: Member[];
  /** From before a recovery, the newest first. */
  retired: Member[];
  /** The names of the claims with foreign data whose members have left. */
  kept: string[];
  seedJob?: Job;
  backups: Backup[];
  /** etcd's cluster version, if the leader was asked. */
  clusterMinor?: number;
  revisions: Record<string, Revision>;
  /** What the spec asks for, unless it has problems. */
  wanted?: Revision;
  /** The last revision that ran well, and the one that members are being brought to. They are equal at rest. */
  good?: Revision;
  target?: Revision;
  /** Why the spec's template is not acted on. The cluster runs on as it was. */
  problems: string[];
  /** Why nothing at all may be done. */
  conflict?: string;
  /** Whether the conflict is that the ledger is another cluster's than the members. */
  isMismatched: boolean;
  /** Whether the conflict is that these are copies of another namespace's volumes. */
  isCopy: boolean;
  quotaFollowsVolume: boolean;
  drift: Drift[];
  /** Undefined without TLS. */
  certificates?: Certificates;
  users?: Users;
  audit?: Audit;
  mayRollOut: boolean;
  pullSecrets?: string;
  memory: Memory;
}

/** The claim says which revision a member has. If that record is gone, its Pod shows what it runs. */
function revisionFor(
  { claim, pod }: Sighting,
  revisions: Record<string, Revision>,
  good?: Revision,
): Revision | undefined {
  const candidates = [...(good ? [good] : []), ...Object.values(revisions)];
  const running = (): Revision | undefined => candidates.find(({ template }) => podHashOf(template) === podHashIn(pod));
  return revisions[claim?.revision ?? ""] ?? running() ?? good;
}

/** A longer gap between passes means that the operator was frozen or cut off, and saw nothing. */
const MAX_GAP_MS = 10_000;

function tickOf(facts: Facts, view: View, { lastPass }: Memory): Tick {
  const elapsed =
    lastPass && !facts.cluster.spec.paused ? Math.min(Math.max(0, facts.now - lastPass.at), MAX_GAP_MS) : 0;
  const witness = facts.probes[view.witness ?? ""];
  return {
    now: facts.now,
    elapsed,
    elapsedWithQuorum: view.hasQuorum && lastPass?.hadQuorum ? elapsed : 0,
    hasQuorum: view.hasQuorum,
    leaderID: view.leaderID,
    leaderIndex: witness?.kind === "Answer" ? witness.appliedIndex : undefined,
    pullSecrets: facts.pullSecrets,
  };
}

function memoryAfter(memory: Memory, lastPass: Memory["lastPass"], view: View, members: Member[]): Memory {
  const ofMembers = <T>(values: Record<string, T>): Record<string, T> =>
    Object.fromEntries(Object.entries(values).filter(([name]) => members.some((m) => m.name === name)));
  const isComingBack = ({ name, pod, isHealthy }: Member): boolean =>
    name === memory.refreshed?.member && (pod?.uid === memory.refreshed.podUID || !isHealthy || !pod?.ready);
  const { refusals, lastStep, hashCheck, compacted } = memory;
  return {
    refusals,
    lastStep,
    hashCheck,
    compacted,
    lastPass,
    entries: view.entries,
    clocks: Object.fromEntries(members.map(({ name, clocks }) => [name, clocks])),
    deeds: ofMembers(memory.deeds),
    defragmentedAt: ofMembers(memory.defragmentedAt),
    refreshed: members.some(isComingBack) ? memory.refreshed : undefined,
  };
}

/** Makes sense of the facts. The supporting objects' drift is found afterwards, from the result. */
export function assemble(all: Facts, memory: Memory): Observation {
  const [facts, retired] = setAside(all);
  const { cluster, now } = facts;
  const hearing = hearingOf(facts, memory.hearing);
  const view = { connected: connectedIn(facts, hearing), ...viewOf(facts, memory.entries) };
  const ledger = facts.ledger ?? rebuildLedger(all, view);
  const revisions = Object.fromEntries(
    Object.entries(facts.revisions).map(([name, template]) => [name, { name, template }]),
  );
  const good = revisions[ledger.good ?? ""];
  const tick = tickOf(facts, view, memory);
  const members = sightMembers(facts, view).map((seen): Member => {
    const revision = isOurs(seen) ? revisionFor(seen, revisions, good) : undefined;
    const cause = diagnose(seen, { cluster, now, clusterID: view.clusterID });
    const state = stateOf(seen, ledger, view);
    const own = { revision: revision?.name, isOnTrial: state === "Canary", cause, ...tick };
    const clocks = advance(seen, memory.clocks[seen.name], own);
    const foreignData = seen.answer ? undefined : (foreignDataIn(seen, view, now) ?? seen.claim?.foreignData);
    const loss = isOurs(seen) ? lossOf(seen, view.clusterID, foreignData) : undefined;
    return Object.assign(seen, { state, revision, loss, foreignData, clocks });
  });
  const quotaFollowsVolume = all.claims.length === 0 || all.claims.some((claim) => claim.quotaFollowsVolume);
  const { wanted, problems } = wantedOf({ cluster, ledger, members, good, quotaFollowsVolume });
  const { conflict, isMismatched, isCopy } = conflictOf(facts, view, retired);
  const isAccepted = !conflict && wanted !== undefined && wanted.name in revisions;
  const replicas = replicasFor({ cluster, members, isAccepted }, ledger);
  const lastPass =
    !cluster.spec.paused && !conflict && replicas > 0 ? { at: now, hadQuorum: view.hasQuorum } : undefined;
  // An object that starts with a spread gets a new shape each time in V8, which slows down all who read it.
  return {
    wanted,
    problems,
    now,
    cluster,
    replicas,
    isAccepted,
    isOrphaned: [cluster.isOrphaning, facts.hasOrphans].includes(true),
    ledger,
    isLedgerStored: facts.ledger !== undefined,
    nextOrdinal: nextOrdinalOf(all, view),
    members,
    retired,
    kept: keptClaimsOf(all).map(({ name }) => name),
    seedJob: facts.seedJob,
    backups: facts.backups ?? [],
    clusterMinor: facts.leaderReport?.clusterMinor,
    revisions,
    good,
    target: (ledger.rollout?.state === "Rolling" ? revisions[ledger.rollout.revision] : undefined) ?? good,
    conflict,
    isMismatched,
    isCopy,
    quotaFollowsVolume,
    drift: [],
    mayRollOut: true,
    pullSecrets: facts.pullSecrets,
    memory: Object.assign(memoryAfter(memory, lastPass, view, members), { hearing }),
    ...view,
  };
}
