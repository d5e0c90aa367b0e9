/** Applies revisions to the copy, each as one entry of its log, and keeps the copy's database small. */
import { ConstantBackoff, handleWhen, retry } from "cockatiel";
import { databasePath } from "../../api/agent-task.js";
import type { EtcdStatus, MemberClient } from "../../etcd/client.js";
import { grantEntry, revocationEntry } from "../../etcd/entries.js";
import { isEtcdError } from "../../etcd/errors.js";
import type { KeyRange } from "../../etcd/keyspace.js";
import { withBolt } from "../bolt.js";
import { PermanentError } from "../errors.js";
import type { Shipped } from "./line.js";
import type { Log } from "./log.js";
import { compactableRevision, unusedLeases } from "./records.js";
import { revisionEntry } from "./revision-entry.js";

/** The TTL for a lease that had ended before the shipper could read its TTL. */
const UNKNOWN_TTL = 60;
/**
 * The history is replayed in parts, with a compaction after each. A compaction reads the whole database, so a part adds
 * a share of its size, or at least `minBytes`.
 */
const PART = { minBytes: 32 * 2 ** 20, share: 1 / 4 };
/** What a change and a lease add to etcd's file or its memory, besides the key and the value. */
const OVERHEAD_BYTES = { change: 64, lease: 512 };
/** The deadline of a compaction or a defragmentation. */
const SLOW_MS = 3_600_000;

/** etcd gives up on a request that waits 6 s for its log, as it may on a busy disk. */
const whileBusy = retry(
  handleWhen(({ message }) => message.startsWith("etcdserver: request timed out")),
  { maxAttempts: 20, backoff: new ConstantBackoff(0) },
);

export class Replayer {
  /** The last revision that was added to the log. */
  revision: number;
  /** The last revision that the copy was seen to have. */
  private verified: number;
  /** The leases that were granted in this part. */
  private readonly granted = new Set<string>();
  private bytesLeft = 0;

  constructor(
    private readonly log: Log,
    private readonly copy: MemberClient,
    private readonly dataDir: string,
    private readonly start: EtcdStatus,
  ) {
    this.revision = this.verified = start.revision;
    this.beginPart(start);
  }

  /** Alarms would block writes. They were raised for members of the old cluster. */
  async clearAlarms(): Promise<void> {
    for (const { memberID, alarm } of this.start.alarms)
      if (alarm === "NOSPACE" || alarm === "CORRUPT")
        await whileBusy.execute(() => this.copy.clearAlarm(memberID, alarm));
  }

  /** Each lease is granted under its old ID when a key needs it. */
  async add({ revision, leases, changes }: Shipped): Promise<void> {
    if (revision !== this.revision + 1)
      throw new PermanentError(`revisions ${this.revision + 1} to ${revision - 1} are in no segment`);
    for (const lease in leases) {
      if (this.granted.has(lease)) continue;
      this.granted.add(lease);
      this.log.add(grantEntry(lease, leases[lease] ?? UNKNOWN_TTL));
      this.bytesLeft -= OVERHEAD_BYTES.lease;
    }
    const { entry, count } = await revisionEntry(changes, this.countKeys);
    this.log.add(entry);
    this.bytesLeft -= entry.length + count * OVERHEAD_BYTES.change;
    this.revision = revision;
    if (this.bytesLeft <= 0) await this.endPart();
    else if (this.log.isFull) await this.log.send();
  }

  /** Leaves all data in the database file, and returns the copy's status. */
  async finish(quota: number): Promise<EtcdStatus> {
    // Without a change, the result is the snapshot, with the leases that have no key yet.
    const { dbSize, dbSizeInUse } = await (this.revision > this.start.revision ? this.endPart() : this.verify());
    // Free pages count toward the quota, and etcdutl would copy them.
    if (dbSize - dbSizeInUse > Math.min(dbSize, quota - dbSize) / 2) await this.copy.defragment(SLOW_MS);
    return this.verify();
  }

  /** Compacts, and writes all that etcd has applied to the file. If the revision is compacted, it does only that. */
  async commit(compactAt = 0): Promise<void> {
    await whileBusy
      .execute(() => this.copy.compact(compactAt, SLOW_MS))
      .catch((error: unknown) => {
        if (!isEtcdError(error, "Compacted")) throw error;
      });
  }

  private readonly countKeys = async (range: KeyRange): Promise<number> => {
    await this.log.drain();
    return whileBusy.execute(() => this.copy.keyspace.count(range));
  };

  private beginPart({ dbSizeInUse }: EtcdStatus): void {
    this.bytesLeft = Math.max(PART.minBytes, dbSizeInUse * PART.share);
    this.granted.clear();
  }

  /** A watch shows that a lease's keys were deleted, but not that the lease ended. So a lease without keys is revoked. */
  private async endPart(): Promise<EtcdStatus> {
    const file = databasePath(this.dataDir);
    await this.verify();
    await this.commit();
    const compacted = await withBolt(file, compactableRevision);
    await this.commit(compacted);
    for (const lease of await withBolt(file, (bolt) => unusedLeases(bolt, compacted))) {
      this.log.add(revocationEntry(lease));
      if (this.log.isFull) await this.log.send();
    }
    const status = await this.verify();
    this.beginPart(status);
    return status;
  }

  /** etcd skips an entry that fails or changes nothing, and no entry makes more than one revision. */
  private async verify(): Promise<EtcdStatus> {
    const status = await this.log.drain();
    if (status.revision !== this.revision)
      throw new PermanentError(
        `the changes after revision ${this.verified} led to revision ${status.revision} and not to ${this.revision}, so they do not belong to the snapshot: restore an earlier moment`,
      );
    this.verified = this.revision;
    return status;
  }
}
