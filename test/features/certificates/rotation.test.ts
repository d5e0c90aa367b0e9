import { X509Certificate } from "node:crypto";
import { expect, test } from "@jest/globals";
import { checkAuthority, timeProblem } from "../../../src/features/certificates/authority.js";
import { createAuthority, issueLeaf } from "../../../src/features/certificates/issue.js";
import { certificateID } from "../../../src/features/certificates/reading.js";
import { advanceRotation, rotationStage } from "../../../src/features/certificates/rotation.js";
import { isLeafGood } from "../../../src/features/certificates/secrets.js";
import { KubeObject } from "../../../src/kube/kinds.js";
import { encode } from "../../../src/kube/secret.js";
import { ecKey, opensslAuthority } from "../../authorities.js";

const DAY_MS = 86_400_000;
const [old, fresh] = await Promise.all([createAuthority("ca"), createAuthority("ca")]);
const [oldLeaf, freshLeaf] = await Promise.all([issueLeaf(old, "a", []), issueLeaf(fresh, "a", [])]);
const now = Date.now();

test.each([
  ["RSA", { key: ["rsa:2048"] }],
  ["P-384", { key: ecKey("P-384") }],
  ["Ed25519", { key: ["ed25519"] }],
  ["a key identifier of its own", { extensions: ["subjectKeyIdentifier=0102", "authorityKeyIdentifier=none"] }],
])("a CA with %s signs", async (_, wish) => {
  const { pair: authority } = checkAuthority(await opensslAuthority("theirs", wish));
  const leaf = new X509Certificate((await issueLeaf(authority!, "a", ["a"])).certificate);
  const ca = new X509Certificate(authority!.certificate);
  expect([leaf.checkIssued(ca), leaf.verify(ca.publicKey)]).toEqual([true, true]);
});

test("what is wrong with a CA is named", async () => {
  const root = await opensslAuthority("root", { key: ecKey("P-256") });
  const having = (...extensions: string[]) => opensslAuthority("x", { key: ecKey("P-256"), parent: root, extensions });
  const cases = [
    [{}, "no tls.crt"],
    [{ ...root, "tls.key": "" }, "no tls.key"],
    [
      { ...root, "tls.crt": "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----" },
      "not a certificate in PEM",
    ],
    [{ ...root, "tls.key": "secret" }, "not a private key"],
    [{ ...root, "tls.key": old.key }, "does not match"],
    [{ "tls.crt": oldLeaf.certificate, "tls.key": oldLeaf.key }, "not a CA"],
    [await having("keyUsage=digitalSignature"), "not a CA"],
    [await having("extendedKeyUsage=serverAuth"), "both server auth and client auth"],
    [await having("nameConstraints=permitted;DNS:example.com"), "name constraints"],
    [{ ...(await having()), "ca.crt": "" }, "up to its root"],
    [await opensslAuthority("x", { key: ecKey("secp256k1") }), "must be RSA"],
  ] as const;
  for (const [content, problem] of cases) expect(checkAuthority(content).problem).toContain(problem);
  expect([-1, 1, 4000].map((days) => timeProblem(old, now + days * DAY_MS)?.slice(0, 10))).toEqual([
    "it is not ",
    undefined,
    "it expired",
  ]);
});

test("a certificate is issued again after two thirds of its year, or by another CA", () => {
  const secret = KubeObject.parse({
    metadata: { name: "s" },
    data: encode({ "tls.crt": oldLeaf.certificate, "tls.key": oldLeaf.key }),
  });
  const isGood = (signer, days: number) =>
    isLeafGood(secret, { ca: "client" } as any, { client: { signer } } as any, now + days * DAY_MS);
  expect([isGood(old, 240), isGood(old, 245), isGood(fresh, 0)]).toEqual([true, false, false]);
});

test("a rotation goes stage by stage, and each waits for every holder and for its time", () => {
  const [one, both] = [
    [certificateID(old.certificate)],
    [certificateID(old.certificate), certificateID(fresh.certificate)],
  ];
  let cas: any = { signer: old.certificate, trusted: [old.certificate], since: 0 };
  const after = (seconds: number, holder: string[], leaf: { certificate: string }) => {
    const situation = { now: now + seconds * 1000, overlapMs: 90_000, wanted: fresh.certificate };
    cas = advanceRotation(cas, { ...situation, holders: [both, holder], leaves: [leaf.certificate] });
    return rotationStage(cas);
  };
  expect([
    after(0, one, oldLeaf),
    after(50, both, oldLeaf),
    after(100, one, oldLeaf),
    after(100, both, oldLeaf),
    after(150, both, freshLeaf),
    after(200, both, oldLeaf),
    after(200, both, freshLeaf),
  ]).toEqual(["TrustBoth", "TrustBoth", "TrustBoth", "Reissue", "Reissue", "Reissue", undefined]);
  expect(cas).toMatchObject({ signer: fresh.certificate, trusted: [fresh.certificate] });
});

test("the new CA signs at once only if the old one can do nothing more", () => {
  const signerOf = (signer, at: number, leaves, wanted: any = fresh) => {
    const cas = { signer: signer?.certificate, trusted: [old.certificate], since: 0 };
    const next = advanceRotation(cas, { now: at, overlapMs: 1, wanted: wanted?.certificate, holders: [[]], leaves });
    return [old, fresh].find(({ certificate }) => certificate === next.signer);
  };
  expect([
    signerOf(old, now, [undefined]),
    signerOf(undefined, now, [oldLeaf.certificate]),
    signerOf(old, now + 4000 * DAY_MS, [], null),
    signerOf(old, now + 4000 * DAY_MS, []),
    signerOf(undefined, now, [undefined]),
  ]).toEqual([old, undefined, old, fresh, fresh]);
});
