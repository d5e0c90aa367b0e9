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

export const MISHAPS = ["fails", "commits without a reply", "commits late", "is cut off by a crash"] as const;
const TIMED_OUT: Outcome = { kind: "Refused", by: "etcd", words: "no answer in time" };
const LATE_MS = 1500;
const CACHE_LAG_MS = 3000;

/** Members' Services stand for all supporting objects. */
function driftOf(cluster: Observation, { services }: Stored): Drift[] {
  const wanted = equippedOf(cluster);
  const unwanted = cluster.hasQuorum || !cluster.clusterID ? services.filter((name) => !wanted.includes(name)) : [];
  return [
    ...wanted
      .filter((name) => !services.includes(name))
      .map((name): Drift => ({ action: "Apply", kind: "Service", name, member: name })),
    ...unwanted.map((name): Drift => ({ action: "Delete", kind: "Service", name })),
  ];
}

export class Operator {
  memory: Memory = NO_MEMORY;
  /** What befalls the next steps, one each; undefined lets one through. */
  mishaps: ((typeof MISHAPS)[number] | undefined)[] = [];
  staleUntil = 0;
  private cache?: { at: number; stored: Stored };
  private late?: { at: number; commit: () => void };

  constructor(
    private readonly world: World,
    private readonly coverage: Coverage,
  ) {}

  crash(): void {
    [this.memory, this.cache] = [NO_MEMORY, undefined];
  }

  pass(): { step?: Step; status?: Status } {
    const { world } = this;
    if (this.late && world.now >= this.late.at) this.late = void this.late.commit();
    if (!this.cache || world.now >= this.staleUntil || world.now - this.cache.at > CACHE_LAG_MS)
      this.cache = { at: world.now, stored: world.stored };
    let seen = this.cache.stored;
    let [cluster, decided] = this.decide(seen);
    if (decided.step && needsLiveRead(decided.step) && seen !== world.stored)
      [cluster, decided] = this.decide((seen = world.stored));
    this.memory = keepRefusalsOf(cluster.memory, decided.due);
    // Status speaks of where a run of chores ends.
    const status = decided.isChore ? undefined : statusOf(cluster, decided);
    if (status) checkStatus(world, status);
    const { step } = decided;
    if (step) this.attempt(step, { seen, inputs: step.kind === "StartSeedJob" ? seedInputsOf(cluster) : "" });
    if (status) this.report(status);
    // Status leaves out members that are all but gone, and knows better which one is leaving.
    this.coverage.see([...cluster.members, ...(status?.members ?? [])], step);
    return { step, status };
  }

  private decide(stored: Stored): [Observation, Plan] {
    const assembled = assemble(factsOf(this.world, stored), this.memory);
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
