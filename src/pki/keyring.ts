/**
 * Which CAs are trusted, and which one signs. etcd reads its CAs only when it starts, so a new CA comes in stages:
 * trust both, sign with the new, drop the old. The keyring holds the stage, so each can be resumed.
 */
import { z } from "zod";
import type { KeyPair } from "./certificates.js";
import { idOf, isSignedBy, readingOf } from "./reading.js";

const Realm = z.object({
  /** A copy, so that members can still join while the CA's own Secret is gone or bad. */
  signer: z.object({ certificate: z.string(), key: z.string() }).optional(),
  /** The oldest first. */
  trusted: z.array(z.string()),
  /** When this stage began. */
  since: z.number(),
});

/** Clients and peers have CAs of their own, so that no client can pose as a peer. */
export const Keyring = z.object({ client: Realm, peer: Realm, tokenKey: z.string() });
export const REALMS = ["client", "peer"] as const;

export type Realm = z.infer<typeof Realm>;
export type Keyring = z.infer<typeof Keyring>;
export type RealmName = (typeof REALMS)[number];

export interface Situation {
  now: number;
  overlapMs: number;
  /** The CA that should sign. Without one, all stays as it is. */
  wanted?: KeyPair;
  /** For each running member and each Secret, the IDs of the CAs that it trusts. */
  holders: string[][];
  /** The certificates in use. Undefined stands for one that a member needs and that is gone. */
  leaves: (string | undefined)[];
}

export function stageOf({ signer, trusted }: Realm): "TrustBoth" | "Reissue" | undefined {
  if (trusted.length < 2) return undefined;
  return idOf(signer?.certificate) === idOf(trusted.at(-1)) ? "Reissue" : "TrustBoth";
}

/** Whether the old CA cannot keep the cluster going until every member trusts the new one. */
function isSpent({ signer, trusted }: Realm, { now, leaves }: Situation): boolean {
  const inUse = signer ? [signer.certificate] : [trusted[0], ...leaves];
  return inUse.some((pem) => readingOf(pem).to <= now);
}

/** The realm, one stage further if it may be. */
function step(realm: Realm, situation: Situation): Realm {
  const { now, overlapMs, wanted, holders, leaves } = situation;
  if (!wanted) return realm;
  const id = idOf(wanted.certificate);
  if (realm.trusted.at(-1) !== wanted.certificate) {
    const others = realm.trusted.filter((pem) => idOf(pem) !== id);
    return { ...realm, trusted: [...others, wanted.certificate], since: now };
  }
  const isAlone = realm.trusted.length === 1;
  const hasWaited = now - realm.since >= overlapMs;
  if (realm.signer?.certificate !== wanted.certificate) {
    const isDue = isAlone || isSpent(realm, situation) || (hasWaited && holders.every((ids) => ids.includes(id)));
    return isDue ? { ...realm, signer: wanted, since: now } : realm;
  }
  const isDone = holders.every((ids) => ids.includes(id)) && leaves.every((pem) => isSignedBy(pem, wanted.certificate));
  return !isAlone && hasWaited && isDone ? { ...realm, trusted: [wanted.certificate], since: now } : realm;
}

/** The realm as it should be now. It is the same object if nothing is due. */
export function advance(realm: Realm, situation: Situation): Realm {
  const next = step(realm, situation);
  return next === realm ? realm : advance(next, situation);
}
