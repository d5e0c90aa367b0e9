/** Stands in for `src/features/certificates/issue.ts`, with the certificates of the stand-in for `node:crypto`. */
import type { KeyPair } from "../../../src/features/certificates/issue.js";
import { randomUUID, toPEM } from "./crypto.js";

/** Without an issuer, it is a CA that signs itself. */
export function issue(issuer?: KeyPair, key = randomUUID()): KeyPair {
  return { key, certificate: toPEM({ key, signer: issuer?.key ?? key, isCA: !issuer }) };
}

export const createAuthority = (): Promise<KeyPair> => Promise.resolve(issue());
export const issueLeaf = (issuer: KeyPair): Promise<KeyPair> => Promise.resolve(issue(issuer));
