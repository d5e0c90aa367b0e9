/** The real loop of the controller on simulated clients, with the faults that can befall it. */
import { DEFAULT_VERSION } from "../../src/api/spec.js";
import type { Status } from "../../src/api/status.js";
import { assemble } from "../../src/cluster/assemble.js";
import { membersWithServices } from "../../src/cluster/objects/owned.js";
import type { Observation } from "../../src/cluster/observation.js";
import { expectedMembersOf, needsEveryClaim } from "../../src/cluster/observe/expected.js";
import { Loop, type Look } from "../../src/controller/loop.js";
import { upgradeHoldOf } from "../../src/features/backup/upgrade.js";
import type { Comparisons } from "../../src/features/maintenance/facts.js";
import { withComparisons } from "../../src/features/maintenance/hash-checks.js";
import { restoreInputsOf } from "../../src/features/restore/job.js";
import { restoredMemberOf } from "../../src/features/restore/plan.js";
import { wishOf } from "../../src/features/rollout/observe.js";
import type { Memory } from "../../src/plan/memory.js";
import type { Outcome } from "../../src/plan/outcome.js";
import { keyOf, type ObjectChange, type Step } from "../../src/plan/step.js";
import { observeCertificates } from "./certificates.js";
import type { Coverage } from "./coverage.js";
import { checkStatus, checkStep, truthOf } from "./invariants.js";
import { factsOf } from "./raft.js";
import { sourceFactsOf, withdrawalFacts } from "./source.js";
import { take } from "./steps.js";
import { USERS, type Stored, type World } from "./world.js";

export const MISHAPS = ["fails", "commits without a reply", "commits late", "is cut off by a crash"] as const;
const TIMED_OUT: Outcome = { kind: "Refused", by: "etcd", message: "no answer in time" };
const LATE_MS = 1500;
const CACHE_LAG_MS = 3000;

/** Members' Services stand for all owned objects. */
function outOfDateOf(
  observed: Observation,
  { services, unlabelled, storedState, claims, pods, hasOrphans }: Stored,
): ObjectChange[] {
  if (observed.cluster.deleting)
    return storedState ? [{ action: "Delete", kind: "ConfigMap", name: "demo-state" }] : [];
  const wanted = membersWithServices(observed);
  const unwanted = observed.hasQuorum || !observed.clusterID ? services.filter((name) => !wanted.includes(name)) : [];
  const seen = [
    ...(storedState ? [{ kind: "ConfigMap", name: "demo-state" } as const] : []),
    ...claims.map(({ name }) => ({ kind: "PersistentVolumeClaim", name }) as const),
    ...pods.map(({ name }) => ({ kind: "Pod", name }) as const),
  ];
  return [
    ...seen
      .filter(({ kind, name }) => unlabelled.includes(`${kind}/${name}`))
      .map((each) => ({ action: "Label", ...each }) as ObjectChange),
    ...wanted
      .filter((name, i) => !services.includes(name) || (hasOrphans && i === 0))
      .map((name): ObjectChange => ({ action: "Apply", kind: "Service", name, member: name, isMissing: true })),
    ...unwanted.map((name): ObjectChange => ({ action: "Delete", kind: "Service", name })),
  ];
}

/** What the caches and the look-ups by name find together. The stored state's name is always looked up. */
function found(stored: Stored, knownMembers: string[]): Stored {
  if (stored.unlabelled.length === 0) return stored;
  const isCached =
    (kind: string) =>
    ({ name }: { name: string }): boolean =>
      !stored.unlabelled.includes(`${kind}/${name}`);
  const cachedClaims = stored.claims.filter(isCached("PersistentVolumeClaim"));
  const listed = needsEveryClaim(stored, cachedClaims.length, knownMembers) ? stored.claims : cachedClaims;
  const names = [...listed, ...stored.pods.filter(isCached("Pod"))].map(({ name }) => name);
  const expected = expectedMembersOf(stored, [...names, ...stored.services, ...knownMembers]);
  const isExpected = ({ name }: { name: string }): boolean => expected.includes(name);
  return { ...stored, claims: stored.claims.filter(isExpected), pods: stored.pods.filter(isExpected) };
}

class Crash extends Error {}

export class Operator {
  loop = this.newLoop();
  /** What befalls the next steps, one each; undefined lets one through. */
  mishaps: ((typeof MISHAPS)[number] | undefined)[] = [];
  staleUntil = 0;
  private comparisons: Comparisons = { isRunning: false };
  private uid?: string;
  private cache?: { at: number; stored: Stored };
  private late?: { at: number; commit: () => void };
  /** What the present pass has seen and done. */
  private last: { observed?: Observation; seen?: Stored; step?: Step; status?: Status } = {};

  constructor(
    private readonly world: World,
    private readonly coverage: Coverage,
  ) {}

  crash(): void {
    [this.loop, this.cache, this.comparisons] = [this.newLoop(), undefined, { isRunning: false }];
    this.coverage.loseSight();
  }

  async pass(): Promise<{ step?: Step; status?: Status }> {
    const { world } = this;
    if (this.late && world.now >= this.late.at) this.late = void this.late.commit();
    // Each EtcdCluster has a loop of its own.
    if ((this.uid ??= world.stored.cluster.uid) !== world.stored.cluster.uid) this.crash();
    this.uid = world.stored.cluster.uid;
    if (!this.cache || world.now >= this.staleUntil || world.now - this.cache.at > CACHE_LAG_MS)
      this.cache = { at: world.now, stored: world.stored };
    this.last = {};
    try {
      await this.loop.reconcile();
    } catch (error) {
      if (!(error instanceof Crash)) throw error;
      this.crash();
    }
    const { observed, seen } = this.last;
    if (observed?.isAccepted && (observed.hasQuorum || !observed.storedState.owner || seen?.claims.length === 0))
      world.owners.add(observed.cluster.uid);
    for (const { isHealthy, etcdMember } of observed?.members ?? [])
      if (isHealthy) world.downFor.delete(etcdMember?.id ?? "");
    return this.last;
  }

  private newLoop(): Loop {
    return new Loop({
      look: (from, memory, knownMembers) => Promise.resolve(this.look(from, memory, knownMembers)),
      now: () => this.world.now,
      isLeading: () => true,
      wake: () => undefined,
    });
  }

  private look(from: "Cache" | "Live", memory: Memory, knownMembers: string[]): Look {
    const { world } = this;
    const seen = from === "Live" ? world.stored : (this.cache?.stored ?? world.stored);
    const stored = found(seen, knownMembers);
    const observed = assemble(factsOf(world, stored), memory);
    observed.outOfDate = outOfDateOf(observed, stored);
    observed.restoreJob = world.restoreJob?.member === restoredMemberOf(observed)?.name ? world.restoreJob : undefined;
    observed.restores = stored.restores.filter(({ status }) => !status?.completionTime);
    observed.isVersionUnset = observed.spec.version === DEFAULT_VERSION;
    observed.backups = stored.backups;
    observed.rolloutHold = upgradeHoldOf(observed, stored.backups);
    observed.mayRollOut = !world.lacksTurn || wishOf(observed) === "Idle";
    observed.users = USERS;
    observed.source = world.source && sourceFactsOf(observed, world.source);
    observed.withdrawal = world.source && withdrawalFacts(observed, world.source);
    Object.assign(observed, observeCertificates(observed, stored), withComparisons(observed, this.comparisons));
    this.last = { observed, seen };
    this.coverage.see(world, observed, seen === world.stored);
    // Status is written after the step, and speaks of the moment before it.
    const truth = truthOf(world);
    return {
      observed,
      act: (step) => Promise.resolve(this.attempt(step, observed, seen)),
      report: (status) => Promise.resolve(this.report(status, truth)),
      record: () => Promise.resolve(),
    };
  }

  private attempt(step: Step, observed: Observation, seen: Stored): Outcome {
    const { world } = this;
    const sight = {
      seen,
      inputs: step.kind === "StartRestoreJob" ? restoreInputsOf(observed) : "",
      comparisons: this.comparisons,
    };
    this.coverage.take(step);
    if (step.kind === "CheckHashes" || step.kind === "WakeUp") return take(world, step, sight);
    this.last.step = step;
    const mishap = this.mishaps.shift();
    const change =
      step.kind === "WriteStoredState" ? ` ${step.events?.map(({ message }) => message).join(" ") ?? ""}` : "";
    world.tell(`  ${keyOf(step)}${change}${mishap ? `, which ${mishap}` : ""}`);
    // A stale cache may order a Pod that can only fail. Nothing else that it orders may do harm.
    if (seen === world.stored || step.kind !== "StartPod") checkStep(world, step);
    if (mishap === "commits late") this.late = { at: world.now + LATE_MS, commit: () => take(world, step, sight) };
    world.isTamperedWith ||= mishap === "commits late";
    const isSent = mishap !== "fails" && mishap !== "commits late";
    const outcome = isSent ? take(world, step, sight, mishap === "is cut off by a crash") : TIMED_OUT;
    if (outcome.kind === "Refused" && !mishap) world.tell(`    ${outcome.message}`);
    if (mishap === "is cut off by a crash") throw new Crash();
    return mishap ? TIMED_OUT : outcome;
  }

  private report(lastStatus: Status, truth: ReturnType<typeof truthOf>): void {
    const { world } = this;
    checkStatus(world, lastStatus, truth);
    if (lastStatus.reason !== world.stored.cluster.lastStatus?.reason)
      world.tell(`${lastStatus.reason}: ${lastStatus.conditions.find(({ type }) => type === "Ready")?.message}`);
    world.setCluster({ lastStatus });
    this.last.status = lastStatus;
  }
}
