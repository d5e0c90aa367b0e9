/** Reads certificates. */
import { X509Certificate } from "node:crypto";
import { LRUCache } from "lru-cache";
import type { Validity } from "./issue.js";

export interface CertificateInfo extends Validity {
  /** A short fingerprint. */
  id: string;
  /** When two thirds of its life are over. */
  renewAt: number;
}

export const splitPEMBundle = (bundle = ""): string[] =>
  (bundle.match(/-----BEGIN CERTIFICATE-----[^-]*-----END CERTIFICATE-----/g) ?? []).map((pem) => `${pem}\n`);

/** Every reconcile reads the same certificates, and parsing is slow. */
const readings = new LRUCache<string, CertificateInfo>({ max: 20_000 });
const signatures = new LRUCache<string, boolean>({ max: 20_000 });

/** Parses the first certificate in a PEM text. An unreadable certificate counts as expired. */
export function parseCertificate(pem = ""): CertificateInfo {
  let reading = readings.get(pem);
  if (reading) return reading;
  try {
    const { validFrom, validTo, fingerprint256 } = new X509Certificate(pem);
    const from = Date.parse(validFrom);
    const to = Date.parse(validTo);
    reading = {
      id: fingerprint256.replaceAll(":", "").slice(0, 16).toLowerCase(),
      from,
      to,
      renewAt: (from + 2 * to) / 3,
    };
  } catch {
    reading = { id: "", from: 0, to: 0, renewAt: 0 };
  }
  readings.set(pem, reading);
  return reading;
}

export const certificateID = (pem: string | undefined): string => parseCertificate(pem).id;

export function isSignedBy(pem: string | undefined, authority: string): boolean {
  if (!pem || !certificateID(pem) || !certificateID(authority)) return false;
  const key = certificateID(pem) + certificateID(authority);
  let isSigned = signatures.get(key);
  if (isSigned === undefined) {
    const child = new X509Certificate(pem);
    const parent = new X509Certificate(authority);
    isSigned = child.issuer === parent.subject && child.verify(parent.publicKey);
    signatures.set(key, isSigned);
  }
  return isSigned;
}

/** The chain to send in a handshake. The root is left out, because a client must already have it. */
export const withoutRoot = (chain: string): string => splitPEMBundle(chain).slice(0, -1).join("");
