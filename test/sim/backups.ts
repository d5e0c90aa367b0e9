/** The real loop of backups on a model of the EtcdBackups, their Jobs and their files. */
import fc from "fast-check";
import { applyRetention, isRetained, type Candidate } from "../../src/agent/retention.js";
import { BackupSpec } from "../../src/api/backup.js";
import { stampIn, type Description } from "../../src/api/backup-task.js";
import { Spec } from "../../src/api/spec.js";
import type { Status } from "../../src/api/status.js";
import type { Job } from "../../src/cluster/facts.js";
import { currentJobKind } from "../../src/features/backup/attempt.js";
import type { Backup } from "../../src/features/backup/facts.js";
import { MEMBER_GONE, type BackupTask } from "../../src/features/backup/job.js";
import { BackupLoop } from "../../src/features/backup/loop.js";
import {
  isRunning,
  type BackupStep,
  type ObservedBackup,
  type ObservedBackups,
} from "../../src/features/backup/model.js";
import { isFinished } from "../../src/features/backup/schedule.js";
import {
  closedGapOf,
  followsGap,
  lastBackupOf,
  type ObservedShipper,
  type ShipperPod,
} from "../../src/features/backup/shipper/plan.js";
import { KubeError } from "../../src/kube/errors.js";
import { START, Violation } from "./world.js";

const EVENTS = [
  "apply",
  "delete",
  "deleteWithFile",
  "orphan",
  "failJob",
  "loseJob",
  "loseShipper",
  "outdateShipper",
  "gap",
  "refuseJobs",
  "memberDown",
  "deleteCluster",
  "crash",
  "mishaps",
  "verifyByRestore",
  "loseMemberPVC",
  "refuseAnnotations",
] as const;

export const BackupSchedule = fc.array(
  fc.record({
    afterMs: fc.constantFrom(0, 1000, 3000, 20_000, 70_000),
    kind: fc.constantFrom(...EVENTS),
    n: fc.nat(59),
  }),
  { maxLength: 12, size: "max" },
);
type BackupSchedule = typeof BackupSchedule extends fc.Arbitrary<infer T> ? T : never;

const JOB_MS = 4000;
const SPEC = Spec.parse({
  backup: {
    schedule: "*/2 * * * *",
    destination: { volume: { claimName: "v" } },
    retention: { count: 2 },
    continuous: { enabled: true },
  },
});

const VERIFYING = Spec.parse({ backup: { ...SPEC.backup, verify: "Restore" } });

const isSound = ({ isCurrent, isLost }: ShipperPod): boolean => isCurrent && !isLost;

class Backups {
  now = START;
  backups: ObservedBackup[] = [];
  /** The verified files, the oldest first. */
  readonly files = new Map<string, Description>();
  /** The name of each work PVC, and its owner. */
  readonly workPVCs = new Map<string, string>();
  /** By the backup's name and the kind of task. */
  readonly jobs = new Map<string, Job & { task: BackupTask }>();
  shippers: ShipperPod[] = [];
  /** The last gap, which a snapshot that begins afterwards closes. */
  gap: { at: number; lostRevision?: number; isClosed: boolean; isForgotten?: boolean } = { at: START, isClosed: false };
  readonly faults = new Set<string>();
  readonly story: string[] = [];
  /** For each of the next steps: whether it commits before the operator dies. */
  deaths: (boolean | undefined)[] = [];
  loop = new BackupLoop();
  private made = 0;
  private isDead = false;

  require(holds: unknown, invariant: string): void {
    if (!holds) throw new Violation(`${this.story.slice(-60).join("\n")}\nInvariant of backups: ${invariant}`);
  }

  add(name: string, deletionPolicy: "Delete" | "Retain", origin: Pick<Backup, "slot" | "madeFor"> = {}): void {
    const spec = BackupSpec.parse({ clusterName: "demo", deletionPolicy });
    const marks = { isDeleting: false, isOrphaning: false, hasFinalizer: false, isKept: false };
    this.backups.push({
      namespace: "ns",
      name,
      uid: String(this.made++),
      createdAt: this.now,
      spec,
      ...origin,
      ...marks,
    });
  }

  /** Kubernetes collects a deleted backup, and its Jobs, once it has no finalizer. */
  set(name: string, change: Partial<ObservedBackup>): void {
    const changed = this.backups.map((each) => (each.name === name ? { ...each, ...change } : each));
    this.backups = changed.filter(({ isDeleting, hasFinalizer }) => !isDeleting || hasFinalizer);
    if (this.backups.length === changed.length) return;
    for (const kind of ["Save", "Verify", "Delete"]) this.jobs.delete(`${name} ${kind}`);
    for (const [pvc, owner] of this.workPVCs) if (owner === name) this.workPVCs.delete(pvc);
  }

  async proceed(ms: number): Promise<void> {
    for (const end = this.now + ms; this.now < end; this.now += 1000) {
      for (const job of this.jobs.values())
        if (job.state === "Running" && this.now >= job.createdAt + JOB_MS) this.finish(job);
      let violation: Violation | undefined;
      await this.loop.pass(this.observe(), (step) => {
        try {
          return Promise.resolve(this.attempt(step));
        } catch (error) {
          if (error instanceof Violation) violation ??= error;
          throw error;
        }
      });
      if (violation) throw violation;
      if (this.isDead) this.loop = new BackupLoop();
      this.isDead = false;
    }
  }

  private finish(job: Job & { task: BackupTask }): void {
    const { task } = job;
    Object.assign(job, { state: "Succeeded", endedAt: this.now, message: '"done"' });
    if (task.kind === "Delete") return void this.files.delete(task.key);
    if (task.kind === "Save" && task.isRestored) return;
    const { key, keep, forShipper, time } = task;
    const measures = { revision: 1, sizeBytes: 1, sha256: "", version: "", verified: "Checksum" };
    this.files.set(key, { ...measures, time, scheduled: Boolean(keep) && !forShipper, forShipper } as Description);
    this.gap.isClosed ||= Date.parse(time) >= this.gap.at;
    const all: Candidate[] = [...this.files].map(([each, description]) => ({ key: each, description })).reverse();
    const retained = all.filter(({ description }) => isRetained(description));
    const old = keep ? applyRetention(retained, { ...task, keep }).expired : [];
    const scheduled = retained.filter(({ description }) => description.scheduled).slice(0, keep?.count);
    this.require(!old.some((each) => scheduled.includes(each)), "a scheduled backup was displaced");
    for (const each of old) this.files.delete(each.key);
    job.message = JSON.stringify({ ...measures, pruned: old.map((each) => [stampIn(each.key), stampIn(each.key)]) });
  }

  private observe(): ObservedBackups {
    const members = [{ name: "demo-0", state: this.faults.has("memberDown") ? "Unhealthy" : "Voter" }];
    const conditions = [{ type: "ProvisioningStarted", status: "True" }];
    const lastStatus = { clusterID: "c1", observedGeneration: 1, members, conditions } as Status;
    const identity = { namespace: "ns", name: "demo", uid: "u", generation: 1, createdAt: START };
    const spec = this.faults.has("verifyByRestore") ? VERIFYING : SPEC;
    const cluster = { ...identity, deleting: false, hasFinalizer: false, requests: {}, spec, lastStatus };
    const backups = this.backups.map((each) => ({
      ...each,
      job: this.jobs.get(`${each.name} ${isRunning(each) ? currentJobKind(each) : "Delete"}`),
    }));
    return {
      now: this.now,
      cluster: this.faults.has("deleteCluster") ? undefined : cluster,
      backups,
      shipper: this.observeShipper(),
    };
  }

  private observeShipper(): ObservedShipper {
    this.gap.isForgotten ||= closedGapOf(this.backups) === this.gap.lostRevision;
    const { isClosed, isForgotten } = this.gap;
    const lostRevision = isForgotten ? undefined : this.gap.lostRevision;
    const report = { listedAfter: lastBackupOf(this.backups), needsSnapshot: !isClosed, lostRevision };
    return { pods: this.shippers, report: this.shippers.some(isSound) ? report : undefined };
  }

  private attempt(step: BackupStep): void {
    if (this.isDead) throw new Error("the operator is dead");
    const commits = this.deaths.shift();
    this.story.push(`${(this.now - START) / 1000} s  ${step.kind} ${"backup" in step ? step.backup.name : ""}`);
    this.isDead = commits !== undefined;
    if (commits !== false) this.take(step);
    if (commits !== undefined) throw new Error("the operator dies");
  }

  private take(step: BackupStep): void {
    if (step.kind === "CreateBackup") {
      if (this.backups.some(({ name }) => name === step.name)) throw new KubeError(409, "AlreadyExists", "");
      if (step.event?.reason === "HistoryGap") this.story.push(`told of ${step.madeFor}`);
      this.require(!this.story.includes(`closed ${step.madeFor}`), "a gap that was closed was told of again");
      return this.add(step.name, "Retain", { slot: step.slot, madeFor: step.madeFor });
    }
    if (step.kind === "DeleteShipper")
      return void (this.shippers = this.shippers.filter(({ uid }) => uid !== step.pod.uid));
    if (step.kind === "StartShipper") {
      if (this.faults.has("refuseJobs")) throw new KubeError(403, "Forbidden", "exceeded quota");
      this.require(!this.shippers.some(isSound), "a second shipper was started beside a sound one");
      return void this.shippers.push({
        namespace: "ns",
        name: "",
        uid: String(this.made++),
        isCurrent: true,
        isLost: false,
      });
    }
    const { name, status, spec, isDeleting, isOrphaning } = step.backup;
    switch (step.kind) {
      case "DeleteBackup":
        this.require(!this.files.has(status?.key ?? ""), "the object of a file that exists was deleted");
        return this.set(name, { isDeleting: true });
      case "Annotate":
        if (this.faults.has("refuseAnnotations")) throw new KubeError(500, "InternalError", "a webhook is down");
        return this.set(name, { isKept: true });
      case "SetFinalizer":
        this.require(
          !isDeleting ||
            isOrphaning ||
            spec.deletionPolicy !== "Delete" ||
            status?.phase !== "Succeeded" ||
            !this.files.has(status.key ?? ""),
          "a backup went before its file",
        );
        return this.set(name, { hasFinalizer: step.isPresent });
      case "WriteStatus":
        this.require(
          step.status.phase === status?.phase || !isFinished(step.backup),
          "a backup that had ended changed its phase",
        );
        this.require(
          step.status.phase !== "Succeeded" || this.files.has(step.status.key ?? ""),
          "a backup succeeded without a file",
        );
        this.set(name, { status: step.status });
        if (step.status.phase === "Succeeded" && followsGap(step.backup))
          this.story.push(`closed ${step.backup.madeFor}`);
        return this.require(this.backups.filter(isRunning).length <= 1, "two backups ran at once");
      case "StartJob":
        return this.startJob(step.backup, step.task);
      case "DeleteJob":
        return void this.jobs.delete(`${name} ${step.task}`);
      case "DeleteWorkPVC":
        return void this.workPVCs.delete(step.name);
    }
  }

  private startJob({ name, status, isDeleting, isOrphaning }: ObservedBackup, task: BackupTask): void {
    if (this.faults.has("refuseJobs")) throw new KubeError(403, "Forbidden", "exceeded quota");
    const workPVC = task.kind !== "Delete" && status?.workPVC;
    if (workPVC && this.faults.has("loseMemberPVC")) throw new KubeError(0, MEMBER_GONE, "its PVC is gone");
    if (workPVC && task.kind === "Save") this.workPVCs.set(workPVC, name);
    this.require(!workPVC || this.workPVCs.has(workPVC), "a Job was started without its PVC");
    this.require(
      task.kind !== "Delete" || (isDeleting && !isOrphaning),
      "a file was deleted that nobody asked to delete",
    );
    const job = { uid: "", createdAt: this.now, message: "", hasWorked: true, hasRefused: false };
    this.jobs.set(`${name} ${task.kind}`, { ...job, inputs: stampIn(task.key), state: "Running", task });
  }
}

function befall(world: Backups, kind: (typeof EVENTS)[number], n: number): void {
  const name = world.backups[n % world.backups.length]?.name ?? "";
  const [key = "", job] = [...world.jobs].find(([, { state }]) => state === "Running") ?? [];
  world.story.push(`* ${kind} ${name}`);
  if (kind === "apply") world.add(`by-hand-${world.story.length}`, n % 2 ? "Delete" : "Retain");
  else if (kind === "delete" || kind === "orphan")
    world.set(name, { isDeleting: true, isOrphaning: kind === "orphan" });
  else if (kind === "deleteWithFile")
    world.set(name, { spec: { clusterName: "demo", deletionPolicy: "Delete" }, hasFinalizer: true, isDeleting: true });
  else if (kind === "failJob")
    Object.assign(job ?? {}, { state: "Failed", message: "it broke", isLasting: n % 2 === 0, endedAt: world.now });
  else if (kind === "loseJob") world.jobs.delete(key);
  else if (kind === "loseShipper" || kind === "outdateShipper")
    Object.assign(world.shippers[0] ?? {}, kind === "loseShipper" ? { isLost: true } : { isCurrent: false });
  else if (kind === "gap") world.gap = { at: world.now, lostRevision: world.story.length, isClosed: false };
  else if (kind === "crash") world.loop = new BackupLoop();
  else if (kind === "mishaps")
    world.deaths = Array.from({ length: 12 }, (_, i) => [true, undefined, false][(i + n) % (3 + (n % 2))]);
  else if (!world.faults.delete(kind)) world.faults.add(kind);
}

/** It throws the broken invariant, with the story that led there. */
export async function playBackups(events: BackupSchedule): Promise<void> {
  const world = new Backups();
  for (const { afterMs, kind, n } of events) {
    await world.proceed(afterMs);
    befall(world, kind, n);
  }
  world.faults.clear();
  const healedAt = world.now;
  await world.proceed(300_000);
  const earlier = world.backups.filter(({ createdAt }) => createdAt <= healedAt);
  world.require(
    earlier.every((each) => isFinished(each) && !each.isDeleting),
    "a backup did not end",
  );
  world.require(
    world.backups.some(({ createdAt, status }) => createdAt > healedAt && status?.phase === "Succeeded"),
    "the schedule did not go on",
  );
  const leftovers = [...world.jobs.keys()].map((key) => key.split(" ")[0]).concat([...world.workPVCs.values()]);
  world.require(!earlier.some(({ name }) => leftovers.includes(name)), "a backup that has ended kept a Job or a PVC");
  world.require(world.shippers.length === 1 && world.shippers.every(isSound), "there is not exactly one sound shipper");
  const isTold = world.gap.lostRevision === undefined || world.story.includes(`told of gap/${world.gap.lostRevision}`);
  world.require(world.gap.isClosed && isTold, "a gap stayed open, or was told to nobody");
}
