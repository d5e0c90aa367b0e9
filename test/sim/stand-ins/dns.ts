/** Stands in for `node:dns/promises`. */
import { resolves } from "../kubernetes/dns.js";
import { current } from "./current.js";

export function lookup(host: string): Promise<{ address: string }> {
  return current.network.read(() => {
    if (resolves(current.network.world, host)) return { address: host };
    throw Object.assign(new Error(`getaddrinfo ENOTFOUND ${host}`), { code: "ENOTFOUND" });
  });
}

export class Resolver {
  resolve = lookup;
}
