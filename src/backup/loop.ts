/** The loop of a cluster's backups. It is apart from the cluster's own, because a backup outlives its cluster. */
import { hasCode, KubeError, messageOf } from "../kube/errors.js";
import { isLeaving, isOpen, planBackups, type BackupMemory, type BackupStep, type ObservedBackups } from "./plan.js";
import { slotsOf } from "./schedule.js";
import { shipperPollOf, shippingOf, type ShippingFacts } from "./shipper/plan.js";

/** Jobs are not watched, so one that runs is polled. No timer runs for long, since a machine can sleep. */
const POLL_MS = { busy: 1000, longest: 60_000 };

/** Only another backup can do better. Other errors pass. */
const isFinal = (error: unknown): boolean =>
  hasCode(error, 400, 403, 422) || (error instanceof KubeError && error.reason === "NoImage");

function nextTimeOf({ cluster, now }: ObservedBackups): number | undefined {
  const slots = cluster && slotsOf(cluster, now);
  return slots && !("problem" in slots) && slots.next ? slots.next + slots.offset : undefined;
}

export class BackupLoop {
  /** How the continuous backup stood in the last pass. */
  shipping?: ShippingFacts;
  private memory: BackupMemory = { refusals: {} };

  /** Takes the steps that are due, and gives the milliseconds until the next pass, if one is needed. */
  async pass(observed: ObservedBackups, act: (step: BackupStep) => Promise<void>): Promise<number | undefined> {
    const { steps, turn } = planBackups(observed, this.memory);
    this.memory = { turn, refusals: {} };
    for (const step of steps) {
      try {
        await act(step);
      } catch (error) {
        // The cache was behind.
        if (hasCode(error, 404, 409)) break;
        this.refused(step, error);
      }
    }
    this.shipping = shippingOf(observed, this.memory.refusals.shipper?.message, this.shipping);
    if (steps.length > 0 || observed.backups.some((backup) => isOpen(backup) || isLeaving(backup))) return POLL_MS.busy;
    const next = Math.min(nextTimeOf(observed) ?? Infinity, observed.now + shipperPollOf(observed));
    return next === Infinity ? undefined : Math.min(Math.max(next - observed.now, 0), POLL_MS.longest);
  }

  private refused(step: BackupStep, error: unknown): void {
    const refusal = { message: messageOf(error), isFinal: isFinal(error) };
    if (step.kind === "StartShipper") this.memory.refusals.shipper = refusal;
    else if (step.kind === "StartJob" && (step.task.kind === "Delete" || refusal.isFinal))
      this.memory.refusals[step.backup.uid] = refusal;
    else throw error;
  }
}
