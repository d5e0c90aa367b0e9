import { X509Certificate } from "node:crypto";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { rootCertificates } from "node:tls";
import { expect, test } from "@jest/globals";
import { generateIdentity, identityToRecipient } from "age-encryption";
import { pack, unpack } from "../../src/agent/packing.js";
import { parseCertificates, trimCredentials } from "../../src/agent/stores/credentials.js";

const SAVED: [string, (text: string) => string][] = [
  ["a final newline", (text) => `${text}\n`],
  ["CRLF", (text) => `${text}\n`.replaceAll("\n", "\r\n")],
  ["spaces", (text) => text.replaceAll(/^.*$/gm, "  $& ")],
  ["a byte order mark", (text) => `\uFEFF${text}`],
];
const NAMES = [
  ...["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"],
  ...["AZURE_STORAGE_KEY", "AZURE_STORAGE_SAS_TOKEN", "QUORATE_GOOGLE_KEY"],
];

test.each(SAVED)("credentials, CAs and age keys may have %s", async (_, save) => {
  const env = Object.fromEntries(NAMES.map((name) => [name, save("a+b/c=")]));
  trimCredentials(env);
  expect(Object.values(env)).toEqual(NAMES.map(() => "a+b/c="));

  const bundle = rootCertificates.slice(0, 2);
  const fingerprints = (all: readonly string[]) => all.map((pem) => new X509Certificate(pem).fingerprint);
  expect(fingerprints(parseCertificates(save(bundle.join("")), "ca"))).toEqual(fingerprints(bundle));

  const identity = await generateIdentity();
  const { content } = await pack([Buffer.from("data")], "a.age", [save(await identityToRecipient(identity))]);
  const plain = await unpack(Readable.from([await buffer(content)]), { identity: save(`# a comment\n${identity}`) });
  expect(String(await buffer(plain))).toBe("data");
});

test("a value that cannot be meant is named, and not quoted", () => {
  expect(() => trimCredentials({ AWS_ACCESS_KEY_ID: "[default]\nkey=a" })).toThrow(
    /^AWS_ACCESS_KEY_ID has several lines: put only its value into the Secret$/,
  );
  expect(() => parseCertificates("LS0tLS1CRUdJTg==", "ca")).toThrow("ca.crt of the Secret ca has no certificate");
});
