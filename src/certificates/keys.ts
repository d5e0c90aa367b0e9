import { createPrivateKey, generateKeyPairSync } from "node:crypto";

const ALGORITHMS: Record<string, { name: string; namedCurve?: string; hash?: string }> = {
  rsa: { name: "RSASSA-PKCS1-v1_5", hash: "SHA-256" },
  prime256v1: { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" },
  secp384r1: { name: "ECDSA", namedCurve: "P-384", hash: "SHA-384" },
  secp521r1: { name: "ECDSA", namedCurve: "P-521", hash: "SHA-512" },
  ed25519: { name: "Ed25519" },
};

export function algorithmOf(key: string): (typeof ALGORITHMS)[string] | undefined {
  const { asymmetricKeyType = "", asymmetricKeyDetails } = createPrivateKey(key);
  return ALGORITHMS[asymmetricKeyDetails?.namedCurve ?? asymmetricKeyType];
}

export function createKeys(): { publicKey: string; privateKey: string } {
  return generateKeyPairSync("ec", {
    namedCurve: "P-256",
    publicKeyEncoding: { type: "spki", format: "pem" },
    privateKeyEncoding: { type: "pkcs8", format: "pem" },
  });
}
