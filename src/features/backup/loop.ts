/**
 * The reconcile loop of a cluster's backups. It is separate from the cluster's loop, because a backup outlives its
 * cluster.
 */
import { hasCode, KubeError, errorMessage } from "../../kube/errors.js";
import type { Refusal } from "./model.js";
import type { ShippingFacts } from "./facts.js";
import { MEMBER_GONE, UNFIT_VOLUME } from "./job.js";
import { isFinalizing, isOpen, isRunning, type BackupMemory, type BackupStep, type ObservedBackups } from "./model.js";
import { planBackups } from "./plan.js";
import { isCreatedByQuorate, scheduleSlots } from "./schedule.js";
import { shipperPollDelay, shippingFacts } from "./shipper/plan.js";

/**
 * Jobs are not watched, so a running Job is polled. Every delay is capped, because timers stop while a machine sleeps.
 */
const POLL_MS = { awaited: 200, busy: 1000, failing: 10_000, longest: 60_000 };

const METADATA_STEPS: BackupStep["kind"][] = ["Annotate", "SetFinalizer", "CreateConfigMap"];

function refusalKind(error: unknown): Refusal["kind"] {
  const reason = error instanceof KubeError ? error.reason : "";
  if (hasCode(error, 400, 403, 422) || reason === "NoImage" || reason === UNFIT_VOLUME) return "Final";
  return reason === MEMBER_GONE ? "Outdated" : "Passing";
}

/**
 * A person may be waiting for a backup that quorate did not create. Each reconcile also asks the shipper for a report,
 * which is too much work to ask for that often.
 */
const isAwaited = ({ backups, shipper }: ObservedBackups): boolean =>
  !shipper?.report && backups.some((backup) => isRunning(backup) && !isCreatedByQuorate(backup));

function nextScheduledTime({ cluster, now }: ObservedBackups): number | undefined {
  const slots = cluster && scheduleSlots(cluster, now);
  return slots && !("problem" in slots) && slots.next ? slots.next + slots.offset : undefined;
}

export class BackupLoop {
  /** The state of the continuous backup at the last reconcile. */
  shipping?: ShippingFacts;
  private memory: BackupMemory = { refusals: {} };
  private failedReconciles = 0;

  /** `onError` receives each failure that no status shows. */
  constructor(private readonly onError: (error: unknown) => void = () => undefined) {}

  /** Runs the steps that are due. Returns the milliseconds until the next reconcile, if one is needed. */
  async reconcile(observed: ObservedBackups, act: (step: BackupStep) => Promise<void>): Promise<number | undefined> {
    const { steps, turn } = planBackups(observed, this.memory);
    this.memory = { turn, refusals: {} };
    const errors = await this.runSteps(steps, act);
    for (const error of errors) this.onError(error);
    this.failedReconciles = errors.length > 0 ? this.failedReconciles + 1 : 0;
    const shipperTrouble = this.memory.refusals.shipper?.message ?? observed.shipperError;
    this.shipping = shippingFacts(observed, shipperTrouble, this.shipping);
    const isSmooth = errors.length === 0 && Object.keys(this.memory.refusals).length === 0;
    if (isSmooth && isAwaited(observed)) return POLL_MS.awaited;
    const isBusy = observed.backups.some((backup) => isOpen(backup) || isFinalizing(backup));
    if (steps.length > 0 || isBusy || observed.shipperError !== undefined)
      return Math.min(POLL_MS.busy * Math.max(this.failedReconciles, 1), POLL_MS.failing);
    const next = Math.min(nextScheduledTime(observed) ?? Infinity, observed.now + shipperPollDelay(observed));
    return next === Infinity ? undefined : Math.min(Math.max(next - observed.now, 0), POLL_MS.longest);
  }

  /** A failed step skips only the later steps of the same backup. */
  private async runSteps(steps: BackupStep[], act: (step: BackupStep) => Promise<void>): Promise<unknown[]> {
    const errors: unknown[] = [];
    const failed = new Set<string>();
    for (const step of steps) {
      const uid = "backup" in step ? step.backup.uid : undefined;
      if (uid !== undefined && failed.has(uid)) continue;
      try {
        await act(step);
      } catch (error) {
        // A backup can continue even if its metadata cannot be written.
        if (uid !== undefined && !METADATA_STEPS.includes(step.kind)) failed.add(uid);
        // The cache was stale.
        if (hasCode(error, 404, 409)) continue;
        if (step.kind === "StartJob" || step.kind === "StartShipper")
          this.memory.refusals[uid ?? "shipper"] = { message: errorMessage(error), kind: refusalKind(error) };
        else errors.push(error);
      }
    }
    return errors;
  }
}
