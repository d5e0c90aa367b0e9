/** Writes a cluster's changes to the store. All of its state can be rebuilt from the store and from etcd. */
import { EventEmitter, once } from "node:events";
import { posix } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import type { AgentTaskOf } from "../../api/agent-task.js";
import type { ShipperQuery, Shipping } from "../../api/shipping.js";
import { minorVersion } from "../../api/version.js";
import type { MemberClient } from "../../etcd/client.js";
import { CompactedError, LostError } from "../../etcd/watch.js";
import { describeError, errorAt, isPermanent } from "../errors.js";
import { pack } from "../packing.js";
import type { Store } from "../stores/store.js";
import { Backlog } from "./backlog.js";
import { sinceKeyChange, withCompatibleSnapshots, type Target } from "./bases.js";
import { lineOfDescent } from "./descent.js";
import { Follower, type Seen } from "./follow.js";
import { emptyHistory, readHistories, type History, type Moment } from "./histories.js";
import { recoverable } from "./recoverable.js";
import { encodeSegment } from "./segment.js";
import { recipientsDigest, segmentKey } from "./segment-name.js";
import { revisionRuns } from "./windows.js";

const RETRY_MS = { etcd: 250, store: 2000 };
/** The store is listed regularly, because something else may delete files. */
const LIST_EVERY_MS = 600_000;
/**
 * One day of segments at the default interval. A snapshot after this many keeps replays short, and lets the segments be
 * pruned.
 */
const SEGMENTS_PER_SNAPSHOT = 8640;

/** Each kind of work has its own error state, which only its own success clears. */
type Work = "watch" | "write" | "list";

/**
 * Returns the last revision in the store, and the last time at which the files prove that there was no later revision.
 */
function resumePoint({ segments, snapshots }: History): Moment | undefined {
  const run = revisionRuns(segments).at(-1);
  const bounded = snapshots.flatMap(({ revision, upTo }) => (upTo ? { revision, upTo } : []));
  const base = bounded.at(-1);
  const point = run ? { revision: run.last, time: run.time } : base && { ...base.upTo, revision: base.revision };
  const confirmed = bounded.flatMap(({ upTo }) => (point && upTo.revision <= point.revision ? upTo.time : []));
  return point && { revision: point.revision, time: Math.max(point.time, ...confirmed) };
}

export class Shipper {
  readonly backlog = new Backlog();
  private readonly follower: Follower;
  private readonly stopping = new AbortController();
  private readonly events = new EventEmitter();
  private readonly troubles: Partial<Record<Work, Shipping["trouble"]>> = {};
  private history: History;
  private ancestors: History[] = [];
  /** The operator's last report on backups and restores. The store is listed again when it changes. */
  private news = "";
  private listed?: { at: number; after: string };
  /** The last revision that is in the store, or that shipping began after. */
  private shipped?: number;
  private seen = 0;
  private lost?: LostError;
  private hasProgressed = false;

  constructor(
    private readonly task: Omit<AgentTaskOf<"Ship">, "kind" | "destination" | "host">,
    client: MemberClient,
    private readonly store: Store,
  ) {
    this.follower = new Follower(client, task.clusterID);
    this.history = emptyHistory(task.clusterID);
  }

  /** Throws on a permanent error of the store, because only a restart reloads the credentials. */
  async run(): Promise<void> {
    while (!this.listed && !this.isStopping) await this.useStore("list", () => this.list());
    const following = this.follow();
    try {
      await this.ship();
    } finally {
      this.stop();
      await following;
    }
  }

  stop(): void {
    this.stopping.abort();
    this.events.emit("due");
    this.events.emit("room");
  }

  report({ lastBackup, failedRestores, closedGap, version }: ShipperQuery): Shipping {
    const { history: own, ancestors, shipped, hasProgressed, troubles } = this;
    const { recipients, canLogIn } = this.task;
    const news = `${lastBackup} ${failedRestores}`;
    if (closedGap === this.lost?.revision) this.lost = undefined;
    if (news !== this.news) this.events.emit("due");
    this.news = news;
    const health = { hasProgressed, trouble: troubles.write ?? troubles.list ?? troubles.watch };
    if (shipped === undefined || this.listed?.after !== news) return { needsSnapshot: false, ...health };
    const target = { version, canLogIn };
    return {
      listedAfter: lastBackup,
      version,
      window: recoverable({ own, ancestors, target, recipients, held: this.backlog.firstRevision }),
      needsSnapshot: this.needsSnapshot(shipped, target),
      lostRevision: this.lost?.revision,
      lostBecause: this.lost?.message,
      ...health,
    };
  }

  private get isStopping(): boolean {
    return this.stopping.signal.aborted;
  }

  /**
   * A snapshot from before an upgrade can still be restored, but not after a second upgrade, so an upgrade needs a new
   * one.
   */
  private needsSnapshot(shipped: number, target: Target): boolean {
    const { segments, snapshots } = withCompatibleSnapshots(sinceKeyChange(this.history, this.task.recipients), target);
    const run = revisionRuns(segments).at(-1);
    const unbrokenAfter = Math.max(this.lost?.revision ?? 0, run && run.last >= shipped ? run.first - 1 : shipped);
    const base = snapshots.findLast(
      ({ upTo, version }) => upTo && minorVersion(version) === minorVersion(target.version),
    );
    const newest = base?.revision ?? -1;
    return newest < unbrokenAfter || (segments.at(-SEGMENTS_PER_SNAPSHOT)?.first ?? 0) > newest;
  }

  private recordError(work: Work, error: unknown): void {
    this.troubles[work] = {
      message: describeError(errorAt(work === "watch" ? "etcd" : "the store", error)),
      since: this.troubles[work]?.since ?? Date.now(),
    };
  }

  private async useStore(work: Work, call: () => Promise<void>): Promise<void> {
    try {
      await call();
      this.troubles[work] = undefined;
    } catch (error) {
      if (isPermanent(error) || this.isStopping) throw error;
      this.recordError(work, error);
      await pause(RETRY_MS.store);
    }
  }

  private async list(): Promise<void> {
    const listed = { at: Date.now(), after: this.news };
    const { key, clusterID, lineage } = this.task;
    // A cluster that was never restored does not need the files of other histories.
    const folder = lineage?.ancestors.length === 0 ? key : posix.dirname(key).replace(/^\.$/, "");
    const [own, ...ancestors] = lineOfDescent(await readHistories(this.store, folder), { clusterID, lineage });
    this.history = own?.history ?? this.history;
    this.ancestors = ancestors.map(({ history }) => history);
    this.listed = listed;
  }

  private async follow(): Promise<void> {
    while (!this.isStopping) {
      await this.watch().catch(async (error: unknown) => {
        if (error instanceof LostError) this.seen = (this.lost = error).revision;
        else this.recordError("watch", error);
        await pause(RETRY_MS.etcd);
      });
    }
  }

  private async watch(): Promise<void> {
    if (this.shipped === undefined) this.seen = this.shipped = await this.follower.start(resumePoint(this.history));
    for await (const revisions of this.follower.revisions(this.stopping.signal)) {
      this.troubles.watch = undefined;
      for (const each of revisions) this.buffer(each);
      this.hasProgressed ||= this.backlog.firstRevision === undefined;
      if (this.backlog.fillsSegment) this.events.emit("due");
      while (this.backlog.isFull && !this.isStopping) await once(this.events, "room");
    }
  }

  private buffer(seen: Seen): void {
    // Older versions omit a deletion that was compacted at exactly its revision.
    if (seen.revision - 1 !== this.seen) this.lost = new CompactedError(seen.revision - 1);
    this.seen = seen.revision;
    this.lost = this.backlog.add(seen) ?? this.lost;
  }

  private async ship(): Promise<void> {
    const { backlog, task } = this;
    for (let dueAt = Date.now() + task.intervalMs; !this.isStopping || backlog.bytes > 0;) {
      const start = Date.now();
      const isOutdated = this.listed?.after !== this.news || start > this.listed.at + LIST_EVERY_MS;
      const isDue = backlog.bytes > 0 && (start >= dueAt || backlog.fillsSegment || this.isStopping);
      // Under constant writes a segment is always due. A failing listing must not block those segments.
      if (isOutdated && !this.isStopping) await this.useStore("list", () => this.list());
      if (isDue) {
        await this.useStore("write", async () => {
          if (await this.writeSegment()) dueAt = start + task.intervalMs;
        });
      } else if (!isOutdated) {
        if (start >= dueAt) dueAt = start + task.intervalMs;
        await once(this.events, "due", { signal: AbortSignal.timeout(dueAt - start) }).catch(() => undefined);
      }
    }
  }

  /** Returns whether the segment took the whole backlog. */
  private async writeSegment(): Promise<boolean> {
    const { key: folder, clusterID, ending, recipients } = this.task;
    const { span, lines, isAll } = this.backlog.nextSegment();
    const { first, last } = span;
    const named = { ...span, recipients: recipientsDigest(recipients) };
    const key = segmentKey(folder, named, ending);
    const { content } = await pack([encodeSegment({ clusterID, first, last }, lines)], key, recipients);
    await this.store.write(key, content);
    const { segments } = this.history;
    segments.splice(segments.findLastIndex((each) => each.first <= first) + 1, 0, { key, ...named });
    this.shipped = last;
    this.hasProgressed = true;
    this.backlog.drop(lines.length);
    this.events.emit("room");
    return isAll;
  }
}
