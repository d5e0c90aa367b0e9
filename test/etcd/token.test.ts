import { generateKeyPairSync, verify } from "node:crypto";
import { expect, test } from "@jest/globals";
import { rootToken } from "../../src/etcd/token.js";

const decode = (part: string) => JSON.parse(Buffer.from(part, "base64url").toString());

test.each(["pkcs8", "sec1"] as const)("a key in the %s format signs a token for root", async (type) => {
  const { privateKey, publicKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const [header, claims, signature] = (await rootToken(String(privateKey.export({ type, format: "pem" })))).split(".");
  expect(decode(header)).toEqual({ alg: "ES256", typ: "JWT" });
  expect(decode(claims)).toEqual({ username: "root", revision: Number.MAX_SAFE_INTEGER, exp: expect.any(Number) });
  expect(decode(claims).exp * 1000).toBeGreaterThan(Date.now());
  const key = { key: publicKey, dsaEncoding: "ieee-p1363" } as const;
  expect(verify("sha256", Buffer.from(`${header}.${claims}`), key, Buffer.from(signature, "base64url"))).toBe(true);
});

test("a damaged key is an error that does not quote it", async () => {
  await expect(rootToken("secret text")).rejects.toMatchObject({ message: expect.not.stringContaining("secret") });
});
