import { sign } from "node:crypto";
import { LRUCache } from "lru-cache";

const LIFE_SECONDS = 3600;
const encode = (value: object): string => Buffer.from(JSON.stringify(value)).toString("base64url");

/**
 * Makes a call root's. A login with a password would need a quorum, and write to etcd's log each time.
 * etcd refuses a token from before the last change to any user, and only a write to its log tells when that was.
 */
export const rootToken = (key: string): string => tokens.memo(key);

/** Reading the key and signing take longer than a call does. */
const tokens = new LRUCache<string, string>({ max: 1000, ttl: 60_000, memoMethod: signRoot });

function signRoot(key: string): string {
  const exp = Math.floor(Date.now() / 1000) + LIFE_SECONDS;
  const claims = { username: "root", revision: Number.MAX_SAFE_INTEGER, exp };
  const body = `${encode({ alg: "ES256", typ: "JWT" })}.${encode(claims)}`;
  return `${body}.${sign("sha256", Buffer.from(body), { key, dsaEncoding: "ieee-p1363" }).toString("base64url")}`;
}
