import { createPrivateKey, generateKeyPair } from "node:crypto";
import { promisify } from "node:util";

const ALGORITHMS: Record<string, { name: string; namedCurve?: string; hash?: string }> = {
  rsa: { name: "RSASSA-PKCS1-v1_5", hash: "SHA-256" },
  prime256v1: { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" },
  secp384r1: { name: "ECDSA", namedCurve: "P-384", hash: "SHA-384" },
  secp521r1: { name: "ECDSA", namedCurve: "P-521", hash: "SHA-512" },
  ed25519: { name: "Ed25519" },
};

export function signingAlgorithmForKey(key: string): (typeof ALGORITHMS)[string] | undefined {
  const { asymmetricKeyType = "", asymmetricKeyDetails } = createPrivateKey(key);
  return ALGORITHMS[asymmetricKeyDetails?.namedCurve ?? asymmetricKeyType];
}

const generate = promisify(generateKeyPair);

export function createKeys(algorithm?: "ECDSA" | "RSA"): Promise<{ publicKey: string; privateKey: string }> {
  const publicKeyEncoding = { type: "spki", format: "pem" } as const;
  const privateKeyEncoding = { type: "pkcs8", format: "pem" } as const;
  return algorithm === "RSA"
    ? generate("rsa", { modulusLength: 2048, publicKeyEncoding, privateKeyEncoding })
    : generate("ec", { namedCurve: "P-256", publicKeyEncoding, privateKeyEncoding });
}
