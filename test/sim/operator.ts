/** The controller's loop around the real `assemble`, `plan` and `statusOf`, with the faults that can befall it. */
import type { Status } from "../../src/api/status.js";
import { keepRefusalsOf, NO_MEMORY, remember, type Memory, type Outcome } from "../../src/model/memory.js";
import { assemble, type Observation } from "../../src/model/observation.js";
import { keyOf, needsLiveRead, type Drift, type Step } from "../../src/model/step.js";
import { plan, type Plan } from "../../src/plan/plan.js";
import { equippedOf } from "../../src/resources/support.js";
import { statusOf } from "../../src/status/status.js";
import type { Coverage } from "./coverage.js";
import { checkStatus, checkStep } from "./invariants.js";
import { auditOf, factsOf } from "./raft.js";
import { take, type Sight } from "./steps.js";
import { USERS, type Stored, type World } from "./world.js";
import { seedInputsOf } from "../../src/model/seed.js";
import { expectedMembersOf, needsEveryClaim } from "../../src/model/expected.js";

export const MISHAPS = ["fails", "commits without a reply", "commits late", "is cut off by a crash"] as const;
const TIMED_OUT: Outcome = { kind: "Refused", by: "etcd", words: "no answer in time" };
const LATE_MS = 1500;
const CACHE_LAG_MS = 3000;

/** Members' Services stand for all supporting objects. */
function driftOf(cluster: Observation, { services, unlabelled, ledger, claims, pods, hasOrphans }: Stored): Drift[] {
  if (cluster.cluster.deleting) return ledger ? [{ action: "Delete", kind: "ConfigMap", name: "demo-state" }] : [];
  const wanted = equippedOf(cluster);
  const unwanted = cluster.hasQuorum || !cluster.clusterID ? services.filter((name) => !wanted.includes(name)) : [];
  const seen = [
    ...(ledger ? [{ kind: "ConfigMap", name: "demo-state" } as const] : []),
    ...claims.map(({ name }) => ({ kind: "PersistentVolumeClaim", name }) as const),
    ...pods.map(({ name }) => ({ kind: "Pod", name }) as const),
  ];
  return [
    ...seen
      .filter(({ kind, name }) => unlabelled.includes(`${kind}/${name}`))
      .map((each): Drift => ({ action: "Label", ...each })),
    ...wanted
      .filter((name, i) => !services.includes(name) || (hasOrphans && i === 0))
      .map((name): Drift => ({ action: "Apply", kind: "Service", name, member: name })),
    ...unwanted.map((name): Drift => ({ action: "Delete", kind: "Service", name })),
  ];
}

/** What the caches and the look-ups by name find together. The ledger's name is always looked up. */
function found(stored: Stored, knownMembers: string[]): Stored {
  if (stored.unlabelled.length === 0) return stored;
  const isCached =
    (kind: string) =>
    ({ name }: { name: string }): boolean =>
      !stored.unlabelled.includes(`${kind}/${name}`);
  const cachedClaims = stored.claims.filter(isCached("PersistentVolumeClaim"));
  const listed = needsEveryClaim(stored, cachedClaims.length) ? stored.claims : cachedClaims;
  const names = [...listed, ...stored.pods.filter(isCached("Pod"))].map(({ name }) => name);
  const expected = expectedMembersOf(stored, [...names, ...stored.services, ...knownMembers]);
  const isExpected = ({ name }: { name: string }): boolean => expected.includes(name);
  return { ...stored, claims: stored.claims.filter(isExpected), pods: stored.pods.filter(isExpected) };
}

export class Operator {
  memory: Memory = NO_MEMORY;
  /** What befalls the next steps, one each; undefined lets one through. */
  mishaps: ((typeof MISHAPS)[number] | undefined)[] = [];
  staleUntil = 0;
  private knownMembers: string[] = [];
  private uid?: string;
  private cache?: { at: number; stored: Stored };
  private late?: { at: number; commit: () => void };

  constructor(
    private readonly world: World,
    private readonly coverage: Coverage,
  ) {}

  crash(): void {
    [this.memory, this.cache, this.knownMembers] = [NO_MEMORY, undefined, []];
  }

  pass(): { step?: Step; status?: Status } {
    const { world } = this;
    if (this.late && world.now >= this.late.at) this.late = void this.late.commit();
    // Each EtcdCluster has a reconciler of its own.
    if ((this.uid ??= world.stored.cluster.uid) !== world.stored.cluster.uid) this.crash();
    this.uid = world.stored.cluster.uid;
    if (!this.cache || world.now >= this.staleUntil || world.now - this.cache.at > CACHE_LAG_MS)
      this.cache = { at: world.now, stored: world.stored };
    let seen = this.cache.stored;
    let [cluster, decided] = this.decide(seen);
    const isRead = decided.step && (needsLiveRead(decided.step) || cluster.isOrphaned);
    if (isRead && (seen !== world.stored || seen.unlabelled.length > 0))
      [cluster, decided] = this.decide((seen = world.stored));
    this.memory = keepRefusalsOf(cluster.memory, decided.due);
    // Status speaks of where a run of chores ends.
    const status = decided.isChore ? undefined : statusOf(cluster, decided);
    if (cluster.isAccepted && (cluster.hasQuorum || !cluster.ledger.owner || seen.claims.length === 0))
      world.owners.add(cluster.cluster.uid);
    if (status) checkStatus(world, status);
    const { step } = decided;
    if (step) this.attempt(step, { seen, inputs: step.kind === "StartSeedJob" ? seedInputsOf(cluster) : "" });
    if (status) this.report(status);
    // Status leaves out members that are all but gone, and knows better which one is leaving.
    this.coverage.see([...cluster.members, ...(status?.members ?? [])], step);
    return { step, status };
  }

  private decide(all: Stored): [Observation, Plan] {
    const stored = found(all, this.knownMembers);
    const assembled = assemble(factsOf(this.world, stored), this.memory);
    this.knownMembers = assembled.members.map(({ name }) => name);
    const cluster = Object.assign(assembled, {
      drift: driftOf(assembled, stored),
      audit: auditOf(this.world, assembled),
      users: USERS,
    });
    return [cluster, plan(cluster)];
  }

  private attempt(step: Step, sight: Sight): void {
    const { world } = this;
    const mishap = this.mishaps.shift();
    const change = step.kind === "WriteLedger" ? ` ${step.notices?.map(({ message }) => message).join(" ") ?? ""}` : "";
    world.tell(`  ${keyOf(step)}${change}${mishap ? `, which ${mishap}` : ""}`);
    // A stale cache may order a Pod that can only fail; what it must never order is planned from live reads.
    if (sight.seen === world.stored) checkStep(world, step);
    if (mishap === "commits late") this.late = { at: world.now + LATE_MS, commit: () => take(world, step, sight) };
    const isSent = mishap !== "fails" && mishap !== "commits late";
    const outcome = isSent ? take(world, step, sight, mishap === "is cut off by a crash") : TIMED_OUT;
    if (outcome.kind === "Refused" && !mishap) world.tell(`    ${outcome.words}`);
    this.memory = remember(this.memory, step, mishap ? TIMED_OUT : outcome, world.now);
    if (mishap === "is cut off by a crash") this.crash();
  }

  private report(lastStatus: Status): void {
    const { world } = this;
    if (lastStatus.reason !== world.stored.cluster.lastStatus?.reason) {
      world.tell(`${lastStatus.reason}: ${lastStatus.conditions.find(({ type }) => type === "Ready")?.message}`);
    }
    world.setCluster({ lastStatus });
  }
}
