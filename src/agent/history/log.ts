/** Appends entries to the copy's write-ahead log, so that neither etcd's memory nor its volume grows with their number. */
import { readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import type { EtcdStatus, MemberClient } from "../../etcd/client.js";
import type { RaftLeader } from "../../etcd/raft.js";

/** A batch is sent once it has either of these. */
const BATCH = { entries: 2000, bytes: 2 ** 20 };
/** etcd applies this many batches while the next one is prepared. */
const BATCHES_AHEAD = 3;
/**
 * etcd keeps a number of applied entries in memory, whatever their size: up to 5,000 more than its `snapshot-count`.
 * So a large entry is followed by empty ones, which push it out.
 */
const PADDING = { everyBytes: 2048, atMost: 15_000 };
const EMPTY = Buffer.of();
const POLL_MS = 10;
/** The status waits for a revision that is being applied, and one revision can delete millions of keys. */
const STATUS_MS = 300_000;

export class Log {
  private batch: Uint8Array[] = [];
  private batchBytes = 0;
  /** The last index of each batch that etcd may not have applied yet. */
  private readonly sent: number[] = [];
  private applied = 0;

  constructor(
    private readonly raft: RaftLeader,
    private readonly copy: MemberClient,
    private readonly dataDir: string,
  ) {}

  get isFull(): boolean {
    return this.batch.length >= BATCH.entries || this.batchBytes >= BATCH.bytes;
  }

  add(entry: Uint8Array): void {
    this.batch.push(entry);
    this.batchBytes += entry.length;
    const padding = Math.min(Math.floor(entry.length / PADDING.everyBytes), PADDING.atMost);
    for (let i = 0; i < padding; i++) this.batch.push(EMPTY);
  }

  /** Sends the entries that were added, and waits while etcd is far behind. */
  async send(): Promise<void> {
    const { batch } = this;
    this.batch = [];
    this.batchBytes = 0;
    this.sent.push(await this.raft.append(batch));
    const oldest = this.sent.length > BATCHES_AHEAD ? this.sent.shift() : undefined;
    if (oldest !== undefined) await this.waitUntilApplied(oldest);
    await this.deleteOldFiles();
  }

  /** Returns the copy's status once it has applied every entry. */
  async drain(): Promise<EtcdStatus> {
    await this.send();
    await this.waitUntilApplied(Math.max(...this.sent.splice(0)));
    // etcd reads its revision before its index, so the last status may have had an earlier revision.
    return this.copy.status(STATUS_MS);
  }

  private async waitUntilApplied(index: number): Promise<void> {
    while (this.applied < index) {
      await this.raft.requireDelivery();
      this.applied = (await this.copy.status(STATUS_MS)).appliedIndex;
      if (this.applied < index) await pause(POLL_MS);
    }
  }

  /** The copy is never started again, so it needs only the file that it writes to. */
  private async deleteOldFiles(): Promise<void> {
    const folder = join(this.dataDir, "member/wal");
    const names = (await readdir(folder)).filter((name) => name.endsWith(".wal")).sort();
    for (const name of names.slice(0, -1)) await rm(join(folder, name));
  }
}
