import { setTimeout as pause } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import type { Probe, Signs } from "./answers.js";
import { IDLE_MS } from "./channel.js";
import { MemberClient } from "./client.js";
import type { Endpoint } from "./endpoint.js";
import { NO_ANSWER } from "./errors.js";
import { hangs, readSigns } from "./http.js";
import { probe } from "./probe.js";

/** How long a pass waits for a member whose last probe hung or met silence. */
const GRACE_MS = 250;
const LOOK_EVERY_MS = 1000;

/** The connection to one member. A member that hangs slows one pass down, and not each one after it. */
class Link {
  readonly client: MemberClient;
  private lastFailure?: Probe;
  private isProbing = false;
  private lastLook: { at: number; signs?: Signs } = { at: 0 };

  constructor(readonly endpoint: Endpoint) {
    this.client = new MemberClient(endpoint);
  }

  /** Only a failure is ever given twice, so proof of a quorum is always from this pass. */
  async probe(): Promise<Probe> {
    const { lastFailure } = this;
    if (!lastFailure) return this.run();
    return this.isProbing ? lastFailure : Promise.race([this.run(), pause(GRACE_MS, lastFailure)]);
  }

  /** The metrics page is long, so it is not read on every pass. */
  private async signs(): Promise<Signs | undefined> {
    if (Date.now() - this.lastLook.at > LOOK_EVERY_MS) {
      this.lastLook = { at: Date.now(), signs: await readSigns(this.endpoint).catch(() => undefined) };
    }
    return this.lastLook.signs;
  }

  /** gRPC never drops a connection that a frozen member has accepted, so such a member is first asked over plain HTTP. */
  private async stillHangs(): Promise<Probe | undefined> {
    if (this.lastFailure?.kind !== "Silence" || this.lastFailure.message !== NO_ANSWER) return undefined;
    return (await hangs(this.endpoint)) ? { kind: "Silence", message: NO_ANSWER } : undefined;
  }

  private async run(): Promise<Probe> {
    this.isProbing = true;
    const start = Date.now();
    const reply = (await this.stillHangs()) ?? (await probe(this.client));
    const isWell = reply.kind === "Answer" && reply.isLinearizable;
    const result = isWell ? reply : { ...reply, ...(await this.signs()) };
    // A Pod that ends refuses connections first, and then its address swallows them.
    const mayHang = reply.kind === "Silence" || Date.now() - start > 4 * GRACE_MS;
    this.lastFailure = !isWell && mayHang ? result : undefined;
    this.isProbing = false;
    // The connection may be dead without anybody having said so.
    if (reply.kind !== "Answer") this.client.close();
    return result;
  }
}

/** The connections to the members of one cluster. */
export class Links {
  private readonly links = new Map<string, Link>();

  /** Probes these members, and hangs up on all others. */
  async probe(endpoints: Record<string, Endpoint>): Promise<Record<string, Probe>> {
    this.close(endpoints);
    const results = Object.entries(endpoints).map(async ([name, endpoint]) => {
      const link = this.links.get(name) ?? new Link(endpoint);
      this.links.set(name, link);
      return [name, await link.probe()] as const;
    });
    return Object.fromEntries(await Promise.all(results));
  }

  /** Those that were probed last. */
  get names(): string[] {
    return [...this.links.keys()];
  }

  clientOf(name: string | undefined): MemberClient | undefined {
    return this.links.get(name ?? "")?.client;
  }

  /** Connections that would time out before the next pass are closed now, or a start in a large fleet piles them up. */
  restFor(ms: number): void {
    if (ms > IDLE_MS) for (const { client } of this.links.values()) client.release();
  }

  /** Hangs up on all members but these. */
  close(kept: Record<string, Endpoint> = {}): void {
    for (const [name, link] of this.links) {
      if (isDeepStrictEqual(link.endpoint, kept[name])) continue;
      link.client.close();
      this.links.delete(name);
    }
  }
}
