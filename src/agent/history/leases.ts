/**
 * Manages the leases of the copy that changes are replayed onto. A lease that expired there would delete keys, and use
 * up a revision.
 */
import { setTimeout as pause } from "node:timers/promises";
import type { Keyspace } from "../../etcd/keyspace.js";
import type { Shipped } from "./segment.js";

/** etcd grants no lease for less than 2 s. */
const POLL_MS = 300;
/** The TTL for a lease that had ended before the shipper could read its TTL. */
const UNKNOWN_TTL = 60;
const MIN_SWEEP_SIZE = 100;

/** Renews every lease until it is stopped. It runs in its own container, which starts before the copy. */
export async function keepLeases(keyspace: Keyspace, signal?: AbortSignal): Promise<void> {
  let dueAt = new Map<string, number>();
  async function renew(): Promise<void> {
    const now = Date.now();
    dueAt = new Map((await keyspace.leases()).map((lease) => [lease, dueAt.get(lease) ?? now]));
    const due = [...dueAt].flatMap(([lease, at]) => (at <= now ? lease : []));
    if (due.length === 0) return;
    // A lease can be revoked and granted again between two polls, but it then has its full TTL.
    for (const [lease, seconds] of await keyspace.renew(due)) dueAt.set(lease, now + (seconds * 1000) / 8);
  }
  // Errors are ignored: the replay detects an expired lease, and the end of the Job stops the copy before this
  // container.
  for (; !signal?.aborted; await pause(POLL_MS)) await renew().catch(() => undefined);
}

/** Grants each lease under its old ID when a key first needs it, and revokes those whose keys are gone. */
export class Leases {
  private sweepAt: number;

  private constructor(
    private readonly keyspace: Keyspace,
    private readonly granted: Set<string>,
  ) {
    this.sweepAt = 2 * granted.size + MIN_SWEEP_SIZE;
  }

  static async of(keyspace: Keyspace): Promise<Leases> {
    return new Leases(keyspace, new Set(await keyspace.leases()));
  }

  async grantMissing({ leases }: Shipped): Promise<void> {
    if (this.granted.size >= this.sweepAt) await this.sweep();
    for (const [lease, ttl] of Object.entries(leases)) {
      if (!this.granted.has(lease)) await this.keyspace.grant(lease, ttl ?? UNKNOWN_TTL);
      this.granted.add(lease);
    }
  }

  /**
   * Revokes the leases that have no keys, which uses no revision. A watch shows only that a lease's keys were deleted,
   * and not that it ended.
   */
  async sweep(): Promise<void> {
    for (const lease of this.granted) {
      if (await this.keyspace.hasKeys(lease)) continue;
      await this.keyspace.revoke(lease);
      this.granted.delete(lease);
    }
    this.sweepAt = 2 * this.granted.size + MIN_SWEEP_SIZE;
  }
}
