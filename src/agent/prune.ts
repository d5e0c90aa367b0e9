/**
 * Deletes the files that retention no longer keeps, after the task's own file has been verified. Snapshots are deleted
 * before segments, and segments that a kept snapshot needs are never deleted. So an interruption leaves every kept
 * window complete.
 */
import { posix } from "node:path";
import type { AgentTaskOf } from "../api/agent-task.js";
import { stampFromKey, type Description, type Saved } from "../api/backup-task.js";
import {
  descriptionKey,
  readDescription,
  readEach,
  discard,
  isOurName,
  matchingDescription,
  snapshotsAmong,
  fileTime,
} from "./catalog.js";
import { describeError, isPermanent } from "./errors.js";
import { replayMs } from "./history/replay-time.js";
import { segmentInFile, type Segment } from "./history/segment-name.js";
import { keptBy, MAX_SEGMENTS, planPruning, type Candidate, type SegmentMeasures } from "./retention.js";
import { pagesBelow, type Item, type Store } from "./stores/store.js";

const AT_ONCE = 16;
/** The Job's result must fit in a termination message. The next backup prunes the rest. */
const MAX_RANGES = 12;
const MAX_CAUSE_LENGTH = 300;
/** Pruning has a deadline, because the next backup waits for this one. */
const PRUNING_MS = 20 * 60_000;
/**
 * Stores reject calls with many kinds of errors, but quickly. Several slow failures in a row mean that the store is
 * down.
 */
const OUTAGE = { slowMs: 10_000, calls: 3 };

type Task = Omit<AgentTaskOf<"Save">, "kind">;

class Pruning {
  /** The first error that kept a file from being deleted. */
  cause?: unknown;
  hasOverflowed = false;
  readonly ranges: [string, string][] = [];
  private outages = 0;
  private readonly deadline = Date.now() + PRUNING_MS;

  constructor(
    private readonly store: Store,
    private readonly task: Task,
  ) {}

  async run(own: Description): Promise<void> {
    const { key, keep } = this.task;
    const { earlier, segments } = await this.scan();
    await this.dropUnverified(earlier);
    if (!keep) return;
    const others = await this.describe(earlier);
    const isManual = ({ description }: Candidate): boolean => keptBy(description) === "User";
    const prunable = others.filter((candidate) => !isManual(candidate));
    const plan = planPruning({ key, description: own }, prunable, segments, { ...this.task, keep });
    await this.dropSnapshots(earlier, plan.snapshots, others.filter(isManual));
    await this.dropDescriptions(earlier, plan.oldestKept.key);
    this.hasOverflowed = plan.hasOverflowed;
    if (segments.ends.some((last) => last <= plan.segmentsUpTo)) await this.dropSegments(plan.segmentsUpTo);
  }

  /** Keeps only two numbers for each segment, so the folder can have any size. */
  private async scan(): Promise<{ earlier: Item[]; segments: SegmentMeasures }> {
    const folder = posix.dirname(this.task.key);
    const earlier: Item[] = [];
    const segments: SegmentMeasures = { ends: [], replayMs: [] };
    const isEarlier = (item: Item): boolean =>
      posix.dirname(item.key) === folder && isOurName(item.key) && fileTime(item) < Date.parse(this.task.time);
    for await (const page of pagesBelow(this.store, folder)) {
      earlier.push(...page.filter(isEarlier));
      for (const segment of page.flatMap((item) => this.ownSegment(item) ?? [])) {
        segments.ends.push(segment.last);
        segments.replayMs.push(replayMs(segment));
      }
    }
    return { earlier, segments };
  }

  private ownSegment(item: Item): Segment | undefined {
    return posix.dirname(item.key) === `${posix.dirname(this.task.key)}/changes` ? segmentInFile(item) : undefined;
  }

  /** Returns whether the call succeeded. It throws only when pruning must stop. */
  private async attempt(call: () => Promise<unknown>): Promise<boolean> {
    if (Date.now() > this.deadline) throw new Error(`pruning did not finish within ${PRUNING_MS / 60_000} minutes`);
    const start = Date.now();
    try {
      await call();
      this.outages = 0;
      return true;
    } catch (error) {
      this.cause ??= error;
      this.outages = Date.now() - start > OUTAGE.slowMs ? this.outages + 1 : 0;
      if (this.outages >= OUTAGE.calls) throw error;
      return false;
    }
  }

  /** A failed snapshot keeps its `.unverified` marker for as long as the snapshot exists. */
  private async dropUnverified(earlier: Item[]): Promise<void> {
    const { failed } = snapshotsAmong(earlier);
    for (const { key } of failed) await this.attempt(() => discard(this.store, key));
    const handled = new Set(failed.map(({ key }) => stampFromKey(key)));
    for (const { key } of earlier)
      if (key.endsWith(".unverified") && !handled.has(stampFromKey(key)))
        await this.attempt(() => this.store.delete(key));
  }

  /**
   * A snapshot whose description the store permanently refuses is left alone. Any other error stops pruning, because it
   * may hide a snapshot that must be kept.
   */
  private async describe(earlier: Item[]): Promise<Candidate[]> {
    const described = await readEach(snapshotsAmong(earlier).good, async (item) => {
      try {
        const description = await matchingDescription(this.store, item);
        return description ? [{ key: item.key, description }] : [];
      } catch (error) {
        if (!isPermanent(error)) throw error;
        this.cause ??= error;
        return [];
      }
    });
    return described.flat();
  }

  /**
   * Deletes oldest first, and records the deleted ranges. A range ends at each remaining snapshot whose EtcdBackup
   * could otherwise be pruned.
   */
  private async dropSnapshots(earlier: Item[], expired: Candidate[], manual: Candidate[]): Promise<void> {
    const toDrop = new Set(expired.map(({ key }) => key));
    const toSkip = new Set(manual.map(({ key }) => key));
    const snapshots = snapshotsAmong(earlier).good.filter(({ key }) => !toSkip.has(key));
    let range: [string, string] | undefined;
    for (const [i, { key }] of snapshots.reverse().entries()) {
      const mayDrop = toDrop.has(key) && (range ?? this.ranges.length < MAX_RANGES);
      if (!mayDrop || !(await this.attempt(() => this.store.delete(key)))) {
        range = undefined;
        continue;
      }
      // The first range also covers files that an earlier Job deleted but could not report.
      if (!range) this.ranges.push((range = [i === 0 ? "" : stampFromKey(key), ""]));
      range[1] = stampFromKey(key);
      await this.attempt(() => this.store.delete(descriptionKey(key)));
    }
  }

  /** Deletes the descriptions whose snapshots were deleted by an earlier pruning or by a lifecycle rule. */
  private async dropDescriptions(earlier: Item[], oldestKept: string): Promise<void> {
    const { good, failed } = snapshotsAmong(earlier);
    const present = new Set([...good, ...failed].map(({ key }) => stampFromKey(key)));
    for (const { key } of earlier) {
      if (!key.endsWith(".json") || present.has(stampFromKey(key)) || stampFromKey(key) >= stampFromKey(oldestKept))
        continue;
      await this.attempt(async () => {
        const description = await readDescription(this.store, key);
        if (description && keptBy(description) !== "User") await this.store.delete(key);
      });
    }
  }

  /**
   * An object lock can cover more files than there is time to try. So after a page where every deletion failed, the
   * next page is only sampled.
   */
  private async dropSegments(upTo: number): Promise<void> {
    const drop = (key: string): Promise<boolean> => this.attempt(() => this.store.delete(key));
    let isLocked = false;
    for await (const page of pagesBelow(this.store, posix.dirname(this.task.key))) {
      const keys = page.filter((item) => (this.ownSegment(item)?.last ?? Infinity) <= upTo).map(({ key }) => key);
      const results: boolean[] = [];
      while (keys.length > 0 && !(isLocked && results.length > 0 && !results.includes(true))) {
        // The first batch has the page's oldest and newest segments.
        const batch = [...keys.splice(0, AT_ONCE - 1), ...keys.splice(-1)];
        results.push(...(await Promise.all(batch.map(drop))));
      }
      if (results.length > 0) isLocked = !results.includes(true);
    }
  }
}

/** Never throws: a failure to prune does not fail the backup. */
export async function prune(store: Store, task: Task, own: Description): Promise<Pick<Saved, "pruned" | "warning">> {
  const pruning = new Pruning(store, task);
  await pruning.run(own).catch((error: unknown) => (pruning.cause = error));
  const { ranges, cause, hasOverflowed } = pruning;
  const warnings = [
    cause && task.keep && `Older backups could not be pruned yet: ${describeError(cause).slice(0, MAX_CAUSE_LENGTH)}.`,
    hasOverflowed &&
      `Only the newest ${MAX_SEGMENTS} segments are kept: for a longer window, raise spec.backup.continuous.intervalSeconds.`,
  ];
  return { pruned: ranges.length > 0 ? ranges : undefined, warning: warnings.filter(Boolean).join(" ") || undefined };
}
