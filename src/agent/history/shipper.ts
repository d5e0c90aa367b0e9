/** Writes a cluster's changes to the store. It keeps nothing that it cannot learn again from the store and from etcd. */
import { EventEmitter, once } from "node:events";
import { setTimeout as pause } from "node:timers/promises";
import type { AgentTaskOf } from "../../api/agent-task.js";
import type { Shipping } from "../../api/shipping.js";
import type { MemberClient } from "../../etcd/client.js";
import { CompactedError } from "../../etcd/keyspace.js";
import { causeOf, errorAt, isLasting } from "../errors.js";
import { unlessStalled } from "../flow.js";
import { pack } from "../packing.js";
import type { Store } from "../stores/store.js";
import { Follower } from "./follow.js";
import { readHistories } from "./histories.js";
import { encodeRevision, encodeSegment, segmentKey, SEGMENT_MIB, type Shipped } from "./segment.js";
import { runsOf, windowsOf, type History } from "./windows.js";

/** A segment is written once it has this size, without waiting for the interval. */
const SEGMENT_BYTES = 4 * 2 ** 20;
/** While the store is away, this much is held. Later changes wait in etcd. */
const HELD_BYTES = 16 * 2 ** 20;
const RETRY_MS = { etcd: 250, store: 2000 };
/** Files can also be deleted by others. */
const LIST_EVERY_MS = 600_000;
/** A day's worth at the usual interval. A snapshot after that many keeps a replay short, and lets them be pruned. */
const SEGMENTS_PER_SNAPSHOT = 8640;

interface Held {
  revision: number;
  time: number;
  line: Buffer;
}

export class Shipper {
  private readonly follower: Follower;
  private readonly stopping = new AbortController();
  private readonly events = new EventEmitter();
  private readonly troubles: { etcd?: Shipping["trouble"]; store?: Shipping["trouble"] } = {};
  private readonly held: Held[] = [];
  private heldBytes = 0;
  private history: History;
  private listed?: { at: number; after: string };
  private lastBackup = "";
  /** The last revision that is in the store, or that shipping began after. */
  private shipped?: number;
  private seen?: number;
  private lostRevision?: number;

  constructor(
    private readonly task: Omit<AgentTaskOf<"Ship">, "kind" | "destination" | "host">,
    client: MemberClient,
    private readonly store: Store,
  ) {
    this.follower = new Follower(client, task.clusterID);
    this.history = { clusterID: task.clusterID, snapshots: [], segments: [] };
  }

  /** It throws an error of the store that lasts, since only a new start reads the credentials again. */
  async run(): Promise<void> {
    while (!this.listed && !this.isStopping) await this.useStore(() => this.list());
    const { segments, snapshots } = this.history;
    this.seen = this.shipped = runsOf(segments).at(-1)?.last ?? snapshots.findLast(({ upTo }) => upTo)?.revision;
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

  /**
   * `lastBackup` names the backup that has ended last. Each may have added a snapshot, or pruned some.
   * `closedGap` is the lost revision of a gap that has been told of, and has its snapshot.
   */
  report(lastBackup = this.lastBackup, closedGap?: number): Shipping {
    if (closedGap === this.lostRevision) this.lostRevision = undefined;
    if (lastBackup !== this.lastBackup) this.events.emit("due");
    this.lastBackup = lastBackup;
    const trouble = this.troubles.store ?? this.troubles.etcd;
    if (this.shipped === undefined || !this.listed || this.listed.after !== lastBackup)
      return { needsSnapshot: false, trouble };
    // A snapshot that is ahead of the segments joins their window with the next one.
    const windows = windowsOf(this.history);
    const { from, until } =
      windows.findLast((each) => each.from.revision < (this.held[0]?.revision ?? Infinity)) ?? windows.at(-1) ?? {};
    const iso = (time: number): string => new Date(time).toISOString();
    return {
      listedAfter: lastBackup,
      window: from && until && { from: iso(from.time), until: iso(until.time), revision: until.revision },
      needsSnapshot: this.needsSnapshot(this.shipped),
      lostRevision: this.lostRevision,
      trouble,
    };
  }

  private get isStopping(): boolean {
    return this.stopping.signal.aborted;
  }

  private needsSnapshot(shipped: number): boolean {
    const { segments, snapshots } = this.history;
    const run = runsOf(segments).at(-1);
    const unbrokenAfter = Math.max(this.lostRevision ?? 0, run && run.last >= shipped ? run.first - 1 : shipped);
    const newest = snapshots.findLast(({ upTo }) => upTo)?.revision ?? -1;
    return newest < unbrokenAfter || (segments.at(-SEGMENTS_PER_SNAPSHOT)?.first ?? 0) > newest;
  }

  private note(where: "etcd" | "store", error: unknown): void {
    this.troubles[where] = {
      message: causeOf(errorAt(where === "etcd" ? where : "the store", error)),
      since: this.troubles[where]?.since ?? Date.now(),
    };
  }

  private async useStore(work: () => Promise<void>): Promise<void> {
    try {
      await work();
      this.troubles.store = undefined;
    } catch (error) {
      if (isLasting(error) || this.isStopping) throw error;
      this.note("store", error);
      await pause(RETRY_MS.store);
    }
  }

  private async list(): Promise<void> {
    const listed = { at: Date.now(), after: this.lastBackup };
    const { key, clusterID } = this.task;
    const histories = await readHistories(this.store, key);
    this.history = histories.find((each) => each.clusterID === clusterID) ?? { clusterID, snapshots: [], segments: [] };
    this.listed = listed;
  }

  private async follow(): Promise<void> {
    while (!this.isStopping) {
      await this.watch().catch(async (error: unknown) => {
        if (error instanceof CompactedError) this.seen = this.lostRevision = error.revision;
        else this.note("etcd", error);
        await pause(RETRY_MS.etcd);
      });
    }
  }

  private async watch(): Promise<void> {
    this.seen ??= this.shipped = await this.follower.currentRevision();
    for await (const revisions of this.follower.after(this.seen, this.stopping.signal)) {
      this.troubles.etcd = undefined;
      for (const each of revisions) this.hold(each);
      while (this.heldBytes >= HELD_BYTES && !this.isStopping) await once(this.events, "room");
    }
  }

  /** A revision that no segment could hold is lost, as one that was compacted is. */
  private hold(shipped: Shipped): void {
    const { revision, time } = shipped;
    const line = encodeRevision(shipped);
    // Older versions leave out a deletion that was compacted at its very revision.
    if (revision - 1 !== this.seen) this.lostRevision = revision - 1;
    this.seen = revision;
    if (line.length > SEGMENT_MIB * 2 ** 20 - 2 * SEGMENT_BYTES) return void (this.lostRevision = revision);
    this.held.push({ revision, time, line });
    this.heldBytes += line.length;
    if (this.heldBytes >= SEGMENT_BYTES) this.events.emit("due");
  }

  private async ship(): Promise<void> {
    for (let dueAt = Date.now() + this.task.intervalMs; !this.isStopping || this.held.length > 0;) {
      const isOutdated = this.listed?.after !== this.lastBackup || Date.now() > (this.listed?.at ?? 0) + LIST_EVERY_MS;
      const start = Date.now();
      if (this.held.length > 0 && (start >= dueAt || this.heldBytes >= SEGMENT_BYTES || this.isStopping)) {
        await this.useStore(() => this.writeSegment().then(() => void (dueAt = start + this.task.intervalMs)));
      } else if (isOutdated) await this.useStore(() => this.list());
      else {
        if (start >= dueAt) dueAt = start + this.task.intervalMs;
        await once(this.events, "due", { signal: AbortSignal.timeout(dueAt - start) }).catch(() => undefined);
      }
    }
  }

  /** The oldest of the held revisions, as far as they follow each other and fit. */
  private nextSegment(): Held[] {
    let bytes = 0;
    const first = this.held[0]?.revision ?? 0;
    const end = this.held.findIndex(
      ({ revision, line }, i) => revision !== first + i || (bytes += line.length) - line.length >= SEGMENT_BYTES,
    );
    return this.held.slice(0, end < 0 ? undefined : end);
  }

  private async writeSegment(): Promise<void> {
    const { key: folder, clusterID, ending, recipients } = this.task;
    const held = this.nextSegment();
    const { revision: last = 0, time = 0 } = held.at(-1) ?? {};
    const first = last - held.length + 1;
    const key = segmentKey(folder, { first, last, time }, ending);
    const lines = held.map(({ line }) => line);
    const { content } = await pack([encodeSegment({ clusterID, first, last }, lines)], key, recipients);
    await unlessStalled(this.store.write(key, content));
    const { segments } = this.history;
    segments.splice(segments.findLastIndex((each) => each.first <= first) + 1, 0, { key, first, last, time });
    this.shipped = last;
    this.held.splice(0, held.length);
    for (const line of lines) this.heldBytes -= line.length;
    this.events.emit("room");
  }
}
