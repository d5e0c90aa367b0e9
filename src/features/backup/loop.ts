/** The loop of a cluster's backups. It is apart from the cluster's own, because a backup outlives its cluster. */
import { hasCode, KubeError, messageOf } from "../../kube/errors.js";
import type { Refusal } from "./model.js";
import type { ShippingFacts } from "./facts.js";
import { MEMBER_GONE, UNFIT_VOLUME } from "./job.js";
import { isLeaving, isOpen, type BackupMemory, type BackupStep, type ObservedBackups } from "./model.js";
import { planBackups } from "./plan.js";
import { slotsOf } from "./schedule.js";
import { shipperPollOf, shippingOf } from "./shipper/plan.js";

/** Jobs are not watched, so one that runs is polled. No timer runs for long, since a machine can sleep. */
const POLL_MS = { busy: 1000, failing: 10_000, longest: 60_000 };

function refusalKind(error: unknown): Refusal["kind"] {
  const reason = error instanceof KubeError ? error.reason : "";
  if (hasCode(error, 400, 403, 422) || reason === "NoImage" || reason === UNFIT_VOLUME) return "Final";
  return reason === MEMBER_GONE ? "Outdated" : "Passing";
}

function nextTimeOf({ cluster, now }: ObservedBackups): number | undefined {
  const slots = cluster && slotsOf(cluster, now);
  return slots && !("problem" in slots) && slots.next ? slots.next + slots.offset : undefined;
}

export class BackupLoop {
  /** How the continuous backup stood in the last pass. */
  shipping?: ShippingFacts;
  private memory: BackupMemory = { refusals: {} };
  private failedPasses = 0;

  /** `onError` is told of each failure that no status will show. */
  constructor(private readonly onError: (error: unknown) => void = () => undefined) {}

  /** Takes the steps that are due, and gives the milliseconds until the next pass, if one is needed. */
  async pass(observed: ObservedBackups, act: (step: BackupStep) => Promise<void>): Promise<number | undefined> {
    const { steps, turn } = planBackups(observed, this.memory);
    this.memory = { turn, refusals: {} };
    const errors = await this.take(steps, act);
    for (const error of errors) this.onError(error);
    this.failedPasses = errors.length > 0 ? this.failedPasses + 1 : 0;
    const shipperTrouble = this.memory.refusals.shipper?.message ?? observed.shipperError;
    this.shipping = shippingOf(observed, shipperTrouble, this.shipping);
    const isBusy = observed.backups.some((backup) => isOpen(backup) || isLeaving(backup));
    if (steps.length > 0 || isBusy || observed.shipperError !== undefined)
      return Math.min(POLL_MS.busy * Math.max(this.failedPasses, 1), POLL_MS.failing);
    const next = Math.min(nextTimeOf(observed) ?? Infinity, observed.now + shipperPollOf(observed));
    return next === Infinity ? undefined : Math.min(Math.max(next - observed.now, 0), POLL_MS.longest);
  }

  /** A step that fails skips only the later steps of the same backup. */
  private async take(steps: BackupStep[], act: (step: BackupStep) => Promise<void>): Promise<unknown[]> {
    const errors: unknown[] = [];
    const failed = new Set<string>();
    for (const step of steps) {
      const uid = "backup" in step ? step.backup.uid : undefined;
      if (uid !== undefined && failed.has(uid)) continue;
      try {
        await act(step);
      } catch (error) {
        // A backup goes on without its metadata.
        if (uid !== undefined && step.kind !== "Annotate" && step.kind !== "SetFinalizer") failed.add(uid);
        // The cache was behind.
        if (hasCode(error, 404, 409)) continue;
        if (step.kind === "StartJob" || step.kind === "StartShipper")
          this.memory.refusals[uid ?? "shipper"] = { message: messageOf(error), kind: refusalKind(error) };
        else errors.push(error);
      }
    }
    return errors;
  }
}
