/** Stands in for `lru-cache`, so that what a module remembers for a while does not outlive the simulated process. */
import { LRUCache as RealCache } from "lru-cache";

const ofModules: { clear(): void }[] = [];
let isLoading = true;

export class LRUCache<Key extends object | string, Value extends object | string> extends RealCache<Key, Value> {
  constructor(options: RealCache.Options<Key, Value, unknown>) {
    super(options);
    if (isLoading && options.ttl !== undefined) ofModules.push(this);
  }
}

export function clearModuleCaches(): void {
  isLoading = false;
  for (const cache of ofModules) cache.clear();
}
