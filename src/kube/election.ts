import { setTimeout as pause } from "node:timers/promises";
import { z } from "zod";
import type { KubeApi } from "./api.js";
import { hasCode } from "./errors.js";
import type { Place } from "./kinds.js";

const Lease = z.object({ spec: z.object({ holderIdentity: z.string().default("") }).prefault({}) });

export interface ElectionOptions {
  namespace: string;
  identity: string;
  onError: (error: unknown) => void;
  /** The Lease lasts this long. The holder acts for two thirds of it after each renewal. */
  leaseMs?: number;
}

const microTime = (): string => new Date().toISOString().replace("Z", "000Z");

/** Elects one active operator. Each candidate times a Lease by its own clock, from when it last saw it change. */
export class Election {
  private readonly place: Place;
  private readonly leaseMs: number;
  private seen = { version: "", at: 0 };
  private leadsUntil = 0;
  private heardAt = -Infinity;

  constructor(
    private readonly api: KubeApi,
    private readonly options: ElectionOptions,
  ) {
    this.place = { kind: "Lease", namespace: options.namespace, name: "quorate" };
    this.leaseMs = options.leaseMs ?? 15_000;
  }

  /** Asked before every write, since a process can be frozen for any time. */
  get isLeading(): boolean {
    return performance.now() < this.leadsUntil;
  }

  /** Whether it has read the Lease lately, and so leads or could take over. */
  get isInTouch(): boolean {
    return performance.now() - this.heardAt < (this.leaseMs * 2) / 3;
  }

  /** Campaigns and renews until the signal, then hands the Lease back. */
  async run(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      await this.campaign().catch((error: unknown) => hasCode(error, 409) || this.options.onError(error));
      await pause(this.leaseMs / (this.isLeading ? 5 : 15), undefined, { signal }).catch(() => undefined);
    }
    if (!this.isLeading) return;
    this.leadsUntil = 0;
    const release = { metadata: { resourceVersion: this.seen.version }, spec: { holderIdentity: "" } };
    await this.api.merge(this.place, release).catch(this.options.onError);
  }

  private async campaign(): Promise<void> {
    const start = performance.now();
    const lease = await this.api.get(this.place);
    this.heardAt = start;
    const resourceVersion = lease?.metadata.resourceVersion ?? "";
    if (resourceVersion !== this.seen.version) this.seen = { version: resourceVersion, at: performance.now() };
    const holder = Lease.parse(lease ?? {}).spec.holderIdentity;
    const { identity, namespace } = this.options;
    if (holder !== identity) this.leadsUntil = 0;
    if (holder !== "" && holder !== identity && start - this.seen.at < this.leaseMs) return;
    const acquireTime = holder === identity ? undefined : microTime();
    const spec = {
      holderIdentity: identity,
      leaseDurationSeconds: Math.ceil(this.leaseMs / 1000),
      renewTime: microTime(),
      acquireTime,
    };
    const fresh = { metadata: { namespace, name: this.place.name }, spec };
    const held = await (lease
      ? this.api.merge(this.place, { metadata: { resourceVersion }, spec })
      : this.api.create("Lease", fresh));
    this.seen = { version: held.metadata.resourceVersion, at: performance.now() };
    this.leadsUntil = start + (this.leaseMs * 2) / 3;
  }
}
