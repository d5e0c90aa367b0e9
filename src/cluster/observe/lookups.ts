import { LRUCache } from "lru-cache";

type Lookup<T> = () => Promise<T>;

/** Returns the cached result for the key, or runs the lookup. The result is undefined if the lookup failed. */
export type CachedLookup<T> = (key: string, lookup: Lookup<T>) => Promise<T | undefined>;

/**
 * Caches lookups that only add detail to a reconcile, so a failure is a result too. Callers share a lookup that is in
 * flight. A result is kept for `ttl` milliseconds, and a failure for `failureTTL`.
 */
export function cachedLookup<T>({ ttl, failureTTL = 2000 }: { ttl: number; failureTTL?: number }): CachedLookup<T> {
  const cache = new LRUCache<string, { value?: T }, Lookup<T>>({
    ttl,
    ttlAutopurge: true,
    ignoreFetchAbort: true,
    // Read the clock at each use, so that the cache follows a test's virtual time.
    perf: { now: () => Date.now() },
    ttlResolution: 0,
    fetchMethod: (_key, _stale, { context: lookup, options }) =>
      lookup().then(
        (value) => ({ value }),
        () => {
          options.ttl = failureTTL;
          return {};
        },
      ),
  });
  return async (key, lookup) => (await cache.fetch(key, { context: lookup }))?.value;
}
