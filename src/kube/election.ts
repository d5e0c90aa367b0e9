import { setTimeout as pause } from "node:timers/promises";
import { z } from "zod";
import type { Term } from "../api/status.js";
import type { KubeApi } from "./api.js";
import { hasCode } from "./errors.js";
import type { KubeObject, ObjectRef } from "./kinds.js";

const Lease = z.object({
  spec: z.object({ holderIdentity: z.string().default(""), acquireTime: z.string().optional() }).prefault({}),
});

export interface ElectionOptions {
  namespace: string;
  /** The name of the Lease. */
  name: string;
  identity: string;
  onError: (error: unknown) => void;
  /** The Lease's duration. The holder acts for two thirds of it after each renewal. */
  leaseMs?: number;
}

interface Reading {
  lease?: KubeObject;
  holderIdentity: string;
  acquireTime?: string;
  isExpired: boolean;
}

const microTime = (): string => new Date().toISOString().replace("Z", "000Z");

/**
 * Elects one active operator. Each candidate measures a Lease's expiry with its own clock, from when it last saw the
 * Lease change. A term is one uninterrupted period of leadership. An ended term never resumes, so other operators can
 * rely on its end.
 */
export class Election {
  /**
   * No term begins while work from the previous term is running, because that work would mistake the new term for its
   * own.
   */
  isBusy = (): boolean => false;
  private readonly leaseMs: number;
  /** Keyed by the name of the Lease. */
  private readonly seen = new Map<string, { version: string; at: number }>();
  private lastTerm?: Term;
  private leadsUntil = 0;
  private lastReadAt = -Infinity;

  constructor(
    private readonly api: KubeApi,
    private readonly options: ElectionOptions,
  ) {
    this.leaseMs = options.leaseMs ?? 15_000;
  }

  /**
   * Undefined unless this operator leads. It is checked before every write, because a process can be frozen for any
   * length of time.
   */
  get term(): Term | undefined {
    return performance.now() < this.leadsUntil ? this.lastTerm : undefined;
  }

  /** Whether this operator has read the Lease recently, and so leads or could take over. */
  get hasRecentRead(): boolean {
    return performance.now() - this.lastReadAt < (this.leaseMs * 2) / 3;
  }

  /** Whether a term, of this Lease or of another one in the same namespace, is known to be over. */
  async hasEnded(term: Term): Promise<boolean> {
    const { lease, holderIdentity, acquireTime, isExpired } = await this.read(term.lease);
    // The holder of a deleted Lease keeps leading until it notices the deletion.
    return isExpired || (lease !== undefined && (holderIdentity === "" || acquireTime !== term.acquireTime));
  }

  /** Acquires and renews the Lease until the signal aborts, and then releases it. */
  async run(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      await this.campaign().catch((error: unknown) => hasCode(error, 409) || this.options.onError(error));
      await pause(this.leaseMs / (this.term ? 5 : 15), undefined, { signal }).catch(() => undefined);
    }
    if (!this.term) return;
    this.leadsUntil = 0;
    const { name, onError } = this.options;
    const release = { metadata: { resourceVersion: this.seen.get(name)?.version }, spec: { holderIdentity: "" } };
    await this.api.merge(this.leaseRef(name), release).catch(onError);
  }

  /** One attempt to acquire or renew the Lease. */
  async campaign(): Promise<void> {
    const start = performance.now();
    const { identity, namespace, name } = this.options;
    const { lease, holderIdentity, isExpired } = await this.read(name);
    this.lastReadAt = start;
    if (holderIdentity !== identity) this.leadsUntil = 0;
    if (holderIdentity !== "" && holderIdentity !== identity && !isExpired) return;
    const renewed = this.term;
    if (!renewed && this.isBusy()) return;
    const term = renewed ?? { lease: name, acquireTime: microTime() };
    const spec = {
      holderIdentity: identity,
      leaseDurationSeconds: Math.ceil(this.leaseMs / 1000),
      renewTime: microTime(),
      acquireTime: term.acquireTime,
    };
    const fresh = { metadata: { namespace, name }, spec };
    const held = await (lease
      ? this.api.merge(this.leaseRef(name), { metadata: { resourceVersion: lease.metadata.resourceVersion }, spec })
      : this.api.create("Lease", fresh));
    this.seen.set(name, { version: held.metadata.resourceVersion, at: performance.now() });
    if (renewed !== this.term) return;
    this.lastTerm = term;
    this.leadsUntil = start + (this.leaseMs * 2) / 3;
  }

  private leaseRef(name: string): ObjectRef<"Lease"> {
    return { kind: "Lease", namespace: this.options.namespace, name };
  }

  private async read(name: string): Promise<Reading> {
    const start = performance.now();
    const lease = await this.api.get(this.leaseRef(name));
    const version = lease?.metadata.resourceVersion ?? "";
    const last = this.seen.get(name);
    if (version !== last?.version) this.seen.set(name, { version, at: performance.now() });
    return {
      lease,
      ...Lease.parse(lease ?? {}).spec,
      isExpired: version === last?.version && start - last.at >= this.leaseMs,
    };
  }
}
