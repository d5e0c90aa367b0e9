/** Stands in for `node:crypto`. Hashes are real. Keys and certificates are plain text, and nothing is random. */
import { createHash, createHmac } from "node:crypto";
import { current } from "./current.js";

export { createHash, createHmac };

/** A key is a number, and a signature is the signer's key. */
export interface Certificate {
  key: string;
  signer: string;
  isCA: boolean;
}

const serial = (): string => String(current.network.world.serial());

export const randomUUID = serial;
export const randomBytes = (): Buffer => Buffer.from(serial());

export function generateKeyPair(_: string, __: object, done: (error: null, keys: object) => void): void {
  const key = serial();
  done(null, { publicKey: key, privateKey: key });
}

export const createPrivateKey = (key: string): object => ({ key, asymmetricKeyType: "ed25519" });

export const toPEM = ({ key, signer, isCA }: Certificate): string =>
  `-----BEGIN CERTIFICATE-----\n${key} ${signer} ${isCA}\n-----END CERTIFICATE-----\n`;

export function fromPEM(bundle = ""): Certificate[] {
  const found = [...bundle.matchAll(/^(\d+) (\d+) (true|false)$/gm)];
  return found.map(([, key = "", signer = "", isCA]) => ({ key, signer, isCA: isCA === "true" }));
}

export class X509Certificate {
  readonly validFrom = "2029-01-01T00:00:00Z";
  readonly validTo = "2040-01-01T00:00:00Z";
  readonly raw = Buffer.of();
  readonly ca: boolean;
  readonly subject: string;
  readonly issuer: string;
  readonly publicKey: string;
  readonly fingerprint256: string;

  constructor(pem: string) {
    const [certificate] = fromPEM(pem);
    if (!certificate) throw new Error("no certificate");
    this.ca = certificate.isCA;
    this.subject = this.publicKey = certificate.key;
    this.fingerprint256 = certificate.key.padStart(8, "0") + certificate.signer.padStart(8, "0");
    this.issuer = certificate.signer;
  }

  verify = (key: string): boolean => key === this.issuer;
  checkPrivateKey = ({ key }: { key: string }): boolean => key === this.publicKey;
  checkHost = (host: string): string => host;
  checkIP = (ip: string): string => ip;
}
