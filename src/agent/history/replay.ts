/** Applies shipped changes to an etcd that runs on a copy of a snapshot, one transaction for each revision. */
import { rm, writeFile } from "node:fs/promises";
import type { MemberClient } from "../../etcd/client.js";
import type { Keyspace } from "../../etcd/keyspace.js";
import { CompactedError, type Change } from "../../etcd/watch.js";
import { wholeSnapshot } from "../checksum.js";
import { describeError, isPermanent, PermanentError } from "../errors.js";
import { streamLargeFile } from "../flow.js";
import type { Keys } from "../packing.js";
import type { Store } from "../stores/store.js";
import type { Work } from "../work.js";
import type { Moment } from "./histories.js";
import { Leases } from "./leases.js";
import { decodeSegment, readSegment, type Shipped } from "./segment.js";
import type { Segment } from "./segment-name.js";
import { describe, Replay } from "./windows.js";

const READ_MS = 15_000;
/**
 * The copy is compacted regularly: etcd keeps its history in memory and on disk, and a restore drops that history
 * anyway.
 */
const COMPACT_AFTER = { revisions: 10_000, bytes: 32 * 2 ** 20 };
const EXPIRED = "a lease expired during the replay, which can happen on an overloaded node";

/** The next segment is read while this one is applied. */
async function* readRevisions(
  store: Store,
  { clusterID, snapshot, segments }: Replay,
  keys: Keys,
): AsyncGenerator<Shipped> {
  const read = (segment?: Segment): Promise<Buffer> | undefined => {
    const content = segment && readSegment(store, segment, keys);
    content?.catch(() => undefined);
    return content;
  };
  let reached: Moment = snapshot.upTo ?? snapshot;
  let next = read(segments[0]);
  for (const [i, segment] of segments.entries()) {
    try {
      const content = (await next) ?? Buffer.of();
      next = read(segments[i + 1]);
      yield* decodeSegment(content, segment, clusterID);
    } catch (cause) {
      const nearest = isPermanent(cause) ? `. The nearest moment that works is ${describe(reached)}` : "";
      throw new Error(`${segment.key}: ${describeError(cause)}${nearest}`, { cause });
    }
    if (segment.last > reached.revision) reached = { revision: segment.last, time: segment.time };
  }
}

const changedKeys = (changes: Change[]): string =>
  changes.map(({ key, value }) => `${key.toString("hex")}${value ? "+" : "-"}`).join();

/**
 * A snapshot's exact revision is unknown, so a revision that the copy created itself could be mistaken for the
 * cluster's.
 */
async function requireSame(keyspace: Keyspace, { revision, changes }: Shipped): Promise<void> {
  try {
    for await (const {
      revisions: [own],
    } of keyspace.watch(revision, { signal: AbortSignal.timeout(READ_MS) })) {
      if (own && changedKeys(own.changes) !== changedKeys(changes)) throw new Error(EXPIRED);
      if (own) return;
    }
  } catch (error) {
    // Only the original cluster can have compacted that revision.
    if (!(error instanceof CompactedError)) throw error;
  }
}

/** Applies one revision after another to the copy. */
class Replayer {
  private uncompacted = { revisions: 0, bytes: 0 };

  constructor(
    private readonly copy: MemberClient,
    private readonly leases: Leases,
    public revision: number,
  ) {}

  async apply(shipped: Shipped): Promise<void> {
    const { revision, changes } = shipped;
    await this.leases.grantMissing(shipped);
    this.revision = await this.copy.keyspace.apply(changes);
    if (this.revision > revision) throw new Error(EXPIRED);
    if (this.revision < revision)
      throw new PermanentError(`revision ${revision} does not follow from the snapshot before it`);
    this.uncompacted.bytes += changes.reduce((sum, { key, value }) => sum + key.length + (value?.length ?? 0), 0);
    if (++this.uncompacted.revisions < COMPACT_AFTER.revisions && this.uncompacted.bytes < COMPACT_AFTER.bytes) return;
    await this.copy.compact(revision);
    this.uncompacted = { revisions: 0, bytes: 0 };
  }
}

/** Returns the copy's final revision. */
async function applyAll(
  copy: MemberClient,
  history: AsyncIterable<Shipped>,
  { snapshot, limit }: Replay,
): Promise<number> {
  const { revision: start, alarms } = await copy.status(READ_MS);
  if (start > (snapshot.upTo?.revision ?? start)) throw new Error(EXPIRED);
  for (const { memberID } of alarms.filter(({ alarm }) => alarm === "NOSPACE"))
    await copy.clearAlarm(memberID, "NOSPACE");
  const leases = await Leases.of(copy.keyspace);
  const replayer = new Replayer(copy, leases, start);
  for await (const shipped of history) {
    if (shipped.revision === start && start > snapshot.revision) await requireSame(copy.keyspace, shipped);
    if (shipped.revision <= replayer.revision) continue;
    if (shipped.revision > limit.revision || shipped.time > (limit.time ?? Infinity)) break;
    await replayer.apply(shipped);
  }
  if (replayer.revision > start) await leases.sweep();
  return replayer.revision;
}

/** Replaces the snapshot in the work folder with one of the requested point in time, and returns its revision. */
export async function replay(store: Store, work: Work, keys: Keys): Promise<number> {
  const plan = await work.readNotes(Replay);
  const copy = await work.copy();
  try {
    await rm(work.snapshot);
    const revision = await applyAll(copy, readRevisions(store, plan, keys), plan);
    await rm(work.segments, { recursive: true, force: true });
    await writeFile(work.snapshot, wholeSnapshot(streamLargeFile(copy.snapshot(), "the copy")));
    if ((await copy.status(READ_MS)).revision !== revision) throw new Error(EXPIRED);
    return revision;
  } finally {
    copy.close();
  }
}
