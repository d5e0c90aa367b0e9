import { setTimeout as pause } from "node:timers/promises";
import { z } from "zod";
import type { KubeApi } from "./api.js";
import { isTooLarge, readLines } from "./body.js";
import { hasCode, KubeError } from "./errors.js";
import { KubeObject, type ObjectRef } from "./kinds.js";

const WatchEvent = z.discriminatedUnion("type", [
  z.object({ type: z.enum(["ADDED", "MODIFIED", "DELETED"]), object: KubeObject }),
  z.object({ type: z.literal("BOOKMARK"), object: z.object({ metadata: z.object({ resourceVersion: z.string() }) }) }),
  z.object({ type: z.literal("ERROR"), object: z.object({ code: z.number(), message: z.string() }) }),
]);

/** The server ends a watch after this long. A watch that lasts much longer has a dead connection. */
const WATCH_SECONDS = 120;
/** A watch that ends sooner than this counts as failed, even if it ended cleanly or delivered events. */
const MIN_WATCH_MS = 2000;
/** etcd stores no object above 1.5 MiB, but JSON escaping can turn one byte into six. */
const EVENT_MIB = 16;
const MAX_RETRY_MS = 5000;
/** A missing permission or CRD needs a user to act, so it is retried less often. */
const MAX_DENIED_MS = 30_000;

export interface InformerOptions {
  place: ObjectRef;
  labelSelector: string;
  /** Objects are cached and reported in groups, one for each cluster. */
  groupKey: (object: KubeObject) => string;
  /** Reduces an object to the parts that are cached. */
  trim?: (object: KubeObject) => KubeObject;
  onChange: (group: string, before: KubeObject | undefined, after: KubeObject | undefined) => void;
  onError: (error: unknown) => void;
}

const isNewer = (a: string, b: string): boolean => a.length > b.length || (a.length === b.length && a > b);

/**
 * A cache of one collection. The client library's informer stops permanently after an error, and does not support
 * bookmarks.
 */
export class Informer {
  private readonly groups = new Map<string, Map<string, KubeObject>>();
  private readonly groupByUID = new Map<string, string>();
  private version?: string;
  private failures = 0;
  /** `Denied`: the kind does not exist, or the operator may not read it. */
  state: "Starting" | "Current" | "Behind" | "Denied" = "Starting";

  constructor(
    private readonly api: KubeApi,
    private readonly options: InformerOptions,
  ) {}

  /** Resolves after the first list, and keeps watching until the signal aborts. */
  start(signal: AbortSignal): Promise<void> {
    return new Promise((synced) => void this.run(signal, synced));
  }

  group(key: string): KubeObject[] {
    return [...(this.groups.get(key)?.values() ?? [])];
  }

  all(): KubeObject[] {
    return [...this.groups.keys()].flatMap((key) => this.group(key));
  }

  /**
   * Caches the result of the operator's own write, so that the next reconcile sees it, unless the watch is already past
   * it.
   */
  offer(object: KubeObject): void {
    if (isNewer(object.metadata.resourceVersion, this.version ?? "")) this.put(object);
  }

  forget({ metadata: { uid, name } }: KubeObject): void {
    const key = this.groupByUID.get(uid);
    const group = this.groups.get(key ?? "");
    const before = group?.get(name);
    if (key === undefined || before?.metadata.uid !== uid) return;
    group?.delete(name);
    this.groupByUID.delete(uid);
    if (group?.size === 0) this.groups.delete(key);
    this.options.onChange(key, before, undefined);
  }

  private put(whole: KubeObject): void {
    const object = this.options.trim?.(whole) ?? whole;
    const { uid, name, resourceVersion } = object.metadata;
    const key = this.options.groupKey(object);
    const before = this.groups.get(key)?.get(name);
    if (before && !isNewer(resourceVersion, before.metadata.resourceVersion)) return;
    if (this.groupByUID.get(uid) !== key) this.forget(object);
    if (before) this.groupByUID.delete(before.metadata.uid);
    this.groups.set(key, (this.groups.get(key) ?? new Map<string, KubeObject>()).set(name, object));
    this.groupByUID.set(uid, key);
    this.options.onChange(key, before, object);
  }

  private async run(signal: AbortSignal, synced: () => void): Promise<void> {
    while (!signal.aborted) {
      try {
        if (this.version === undefined) await this.list();
        synced();
        await this.watch(signal);
      } catch (error) {
        this.fail(error);
        const backOff = Math.min(100 * 2 ** this.failures++, this.state === "Denied" ? MAX_DENIED_MS : MAX_RETRY_MS);
        const asked = error instanceof KubeError ? error.retryAfterMs : 0;
        await pause(Math.max(backOff, asked), undefined, { signal }).catch(() => undefined);
      }
    }
  }

  /** A denial is reported only once, because it persists. */
  private fail(error: unknown): void {
    const isDenied = hasCode(error, 403, 404);
    // A watch from the same version would deliver an oversized event again, so only a new list gets past it.
    if (hasCode(error, 410, 504, 404) || isTooLarge(error)) this.version = undefined;
    if (!hasCode(error, 410, 504) && !(isDenied && this.state === "Denied")) this.options.onError(error);
    this.state = isDenied ? "Denied" : "Behind";
  }

  private async list(): Promise<void> {
    const known = this.all();
    const { items, version } = await this.api.list(this.options.place, { labelSelector: this.options.labelSelector });
    const versions = new Map(items.map(({ metadata }) => [metadata.uid, metadata.resourceVersion]));
    // Resource versions go backwards when the API server is restored from a backup, so the list overrides the cache.
    for (const old of known) if (versions.get(old.metadata.uid) !== old.metadata.resourceVersion) this.forget(old);
    for (const item of items) this.put(item);
    this.version = version;
  }

  private async watch(stop: AbortSignal): Promise<void> {
    const { place, labelSelector } = this.options;
    const query = { labelSelector, resourceVersion: this.version, timeoutSeconds: WATCH_SECONDS };
    const end = new AbortController();
    const abort = (): void => end.abort();
    const timer = setTimeout(abort, (WATCH_SECONDS + 15) * 1000);
    stop.addEventListener("abort", abort);
    let healthyAt = Infinity;
    const read = async (body: AsyncIterable<Buffer>, path: string): Promise<void> => {
      this.state = "Current";
      healthyAt = performance.now() + MIN_WATCH_MS;
      for await (const line of readLines(body, EVENT_MIB, `an event in the watch of ${path}`))
        this.handle(WatchEvent.parse(JSON.parse(line)));
      if (performance.now() < healthyAt)
        throw new KubeError(0, "", `the API server closed the watch of ${path} at once`);
    };
    try {
      await this.api.watch(place, query, { signal: end.signal, read });
    } finally {
      if (performance.now() >= healthyAt) this.failures = 0;
      clearTimeout(timer);
      stop.removeEventListener("abort", abort);
      abort();
    }
  }

  private handle(event: z.infer<typeof WatchEvent>): void {
    if (event.type === "ERROR") throw new KubeError(event.object.code, "", event.object.message);
    this.version = event.object.metadata.resourceVersion;
    if (event.type === "DELETED") this.forget(event.object);
    else if (event.type !== "BOOKMARK") this.put(event.object);
  }
}
